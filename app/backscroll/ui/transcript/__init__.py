"""The transcript: a view that lays out only what is visible, however long the thread."""
