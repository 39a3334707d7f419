"""Asks repositories questions, and runs nothing that they configure."""
