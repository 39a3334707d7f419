"""Continues a thread in another agent, which starts one of its own with a brief of the old."""
