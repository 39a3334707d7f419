class Unreadable(Exception):
    """A file cannot be read as it is now. Its last good reading stays, until it changes."""

    def __init__(self, cause: str, file: str | None = None) -> None:
        super().__init__(cause)
        self.file = file


class Busy(Unreadable):
    """A file is locked or in flux, so it is tried again soon even if it does not change."""


class Rewritten(Exception):
    """What was read before no longer holds, so the thread is read again from its start."""
