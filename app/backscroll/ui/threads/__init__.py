"""The middle pane: the list of threads."""
