"""What holds the panes together, and gets the user from one place to another."""
