"""Drives the agents that speak the Agent Client Protocol, through its official SDK.

The SDK takes seconds to import, so only `child.py` and what it imports load it, in a process of
their own. That process starts the agent, and tells ours what happens in `messages.py`'s terms.
"""
