"""Tokens and threads over time."""
