"""From a branch, a commit or a line of code to the conversations behind it, and back."""
