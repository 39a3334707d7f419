"""The cache of all threads, and search over it."""
