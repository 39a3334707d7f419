"""The search box, and what answers it."""
