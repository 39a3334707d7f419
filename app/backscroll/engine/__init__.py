"""Continues any thread with a model that the user has set up."""
