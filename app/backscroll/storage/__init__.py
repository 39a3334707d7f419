"""Backscroll's own files: where they are, and how they are saved so that nothing is lost."""
