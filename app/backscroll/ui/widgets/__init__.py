"""Widgets that know nothing of threads, and that several panes build with."""
