"""What may stand in the way of a resume, and what the user can do about it."""

from enum import StrEnum, auto

from msgspec import Struct


class Snag(StrEnum):
    OFFLINE = auto()
    ORIGINAL_GONE = auto()
    NOT_RESUMABLE = auto()
    PROGRAM_MISSING = auto()
    NO_MODEL = auto()
    PROVIDER_MISSING = auto()
    FOLDER_GONE = auto()
    OTHER_BRANCH = auto()
    OPEN_ELSEWHERE = auto()
    ARCHIVED = auto()


class Fix(StrEnum):
    """What the caller does for a remedy, before it checks again."""

    RETRY = auto()  # nothing
    USE_FOLDER = auto()  # set `folder` in the options to the remedy's
    CHOOSE_FOLDER = auto()  # ask for a folder on the thread's host, and set that
    RECREATE_WORKTREE = auto()  # call `git.recreate_worktree`
    FORK = auto()  # set `fork` in the options
    UNARCHIVE = auto()  # set `unarchive` in the options
    RESTORE = auto()  # put the kept copy back
    SET_UP_MODEL = auto()
    USE_ENGINE = auto()  # take that way instead
    USE_TERMINAL = auto()


class Remedy(Struct, frozen=True):
    fix: Fix
    label: str  # for a button
    folder: str | None = None


class Finding(Struct, frozen=True):
    """Its texts may come from a history, so show them as plain text."""

    snag: Snag
    message: str
    remedies: tuple[Remedy, ...] = ()  # the best first
    then: str | None = None  # if set, show it beside `now`
    now: str | None = None
    blocking: bool = True  # if not, the user may also go on regardless
