"""The Resume button, and the questions that may come between a click and the conversation."""
