"""Getting back into a thread: checks, terminals and live conversations."""
