"""Runs the user's own agents in the window: one driver for each protocol.

`driver.py` says what a driver is, and `registry.py` lists them.
"""
