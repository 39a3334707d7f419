"""The side tab with the files that a thread changed."""
