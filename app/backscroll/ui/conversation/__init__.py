"""Carries a thread on in the window, whatever is behind the `Conversation`."""
