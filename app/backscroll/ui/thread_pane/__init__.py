"""The pane that shows one thread."""
