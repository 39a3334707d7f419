"""Runs the user's own agents in the window: one driver for each protocol."""
