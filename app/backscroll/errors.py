class UserError(Exception):
    """The machine's or the user's doing, not a bug. It is shown as a message, with no traceback."""
