"""What may stand in the way of a resume, and what the user can do about it."""

from enum import StrEnum, auto
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from backscroll.live.remedies import Remedy


class Obstacle(StrEnum):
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


class Finding(Struct, frozen=True):
    """Its texts may come from a history, so show them as plain text."""

    obstacle: Obstacle
    message: str
    remedies: tuple[Remedy, ...] = ()  # the best first
    then: str | None = None  # if set, show it beside `now`
    now: str | None = None
    blocking: bool = True  # if not, the user may also go on regardless
    target: str = ""  # the folder or the branch that one of the remedies is about

    def offering(self, remedy: Remedy, target: str) -> Self:
        return replace(self, remedies=(remedy, *self.remedies), target=target)
