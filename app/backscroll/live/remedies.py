"""What the user can do about something that stands in the way, before a resume or during one."""

from enum import StrEnum, auto


class Remedy(StrEnum):
    """The comments say what the caller does for each, before it tries again."""

    RETRY = auto()  # nothing
    USE_FOLDER = auto()  # set `folder` in the options to the finding's `target`
    CHOOSE_FOLDER = auto()  # ask for a folder on the thread's host, and set that
    RECREATE_WORKTREE = auto()  # check the finding's `target` out where the worktree was
    FORK = auto()  # set `fork` in the options
    UNARCHIVE = auto()  # set `unarchive` in the options
    TRUST = auto()  # set `trust` in the options
    RESTORE = auto()  # put the kept copy back
    SET_UP_MODEL = auto()
    ENGINE = auto()  # take that way instead
    TERMINAL = auto()

    def label(self, target: str = "") -> str:
        """Give the text for a button."""
        return _LABELS[self].format(target)


_LABELS = {
    Remedy.RETRY: "Retry",
    Remedy.USE_FOLDER: "Use {}",
    Remedy.CHOOSE_FOLDER: "Choose a folder…",
    Remedy.RECREATE_WORKTREE: "Recreate the worktree on {}",
    Remedy.FORK: "Fork",
    Remedy.UNARCHIVE: "Unarchive",
    Remedy.TRUST: "Trust this folder",
    Remedy.RESTORE: "Restore",
    Remedy.SET_UP_MODEL: "Set up a model…",
    Remedy.ENGINE: "Continue with the engine",
    Remedy.TERMINAL: "Resume in a terminal",
}
