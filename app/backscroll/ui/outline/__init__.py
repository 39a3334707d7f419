"""The outline of a thread, in the side panel."""
