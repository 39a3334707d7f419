"""A thread's shape at one byte an event, so that a huge one can be counted and navigated."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum

from backscroll_scanner.model import Event, Kind, Status


class Mark(IntEnum):
    USER = 1
    ASSISTANT = 2
    REASONING = 3
    CONTEXT = 4
    TOOL_OK = 5
    TOOL_FAILED = 6
    TOOL_UNFINISHED = 7
    ERROR = 8
    FAILURE = 9  # an error that ended its turn
    DIVIDER = 10


TOOLS = (Mark.TOOL_OK, Mark.TOOL_FAILED, Mark.TOOL_UNFINISHED)
UNDONE = 0x80

_BY_KIND = {kind: Mark[kind.name] for kind in Kind if kind is not Kind.TOOL}
_BY_STATUS = {Status.OK: Mark.TOOL_OK, Status.FAILED: Mark.TOOL_FAILED}


def marks_of(events: Iterable[Event]) -> bytes:
    return bytes([_mark_of(each) | UNDONE if each.undone else _mark_of(each) for each in events])


def _mark_of(event: Event) -> Mark:
    if event.status is not None or event.kind is Kind.TOOL:
        return _BY_STATUS.get(event.status or Status.UNFINISHED, Mark.TOOL_UNFINISHED)
    return Mark.FAILURE if event.failure else _BY_KIND[event.kind]


class Outline:
    """Counting and finding see live events only."""

    def __init__(self, marks: bytes = b"") -> None:
        self.marks = marks

    def __len__(self) -> int:
        return len(self.marks)

    def mark(self, position: int) -> Mark:
        return Mark(self.marks[position] & ~UNDONE)

    def is_undone(self, position: int) -> bool:
        return bool(self.marks[position] & UNDONE)

    def count(self, *marks: Mark) -> int:
        return sum(self.marks.count(mark) for mark in marks)

    def positions(self, *marks: Mark) -> Iterator[int]:
        pattern = b"[%s]" % re.escape(bytes(marks))
        return (match.start() for match in re.finditer(pattern, self.marks))

    def after(self, position: int, *marks: Mark) -> int | None:
        found = (self.marks.find(mark, position + 1) for mark in marks)
        return min((at for at in found if at >= 0), default=None)

    def before(self, position: int, *marks: Mark) -> int | None:
        at = max(self.marks.rfind(mark, 0, max(0, position)) for mark in marks)
        return at if at >= 0 else None
