"""The lowest layer of a `Recorder`: events and problems, handed on in batches."""

import math
from collections.abc import Callable
from typing import TypeVar, Unpack

import msgspec
from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.model import (
    Divider,
    Event,
    EventFields,
    Kind,
    Place,
    Problem,
)
from backscroll_scanner.reader_kit.clipping import Clip, clipped
from backscroll_scanner.reader_kit.cursor import Cursor, Facts
from backscroll_scanner.reader_kit.delta import Delta
from backscroll_scanner.reader_kit.errors import Rewritten

StateT = TypeVar("StateT", bound=Struct)
_KIND_CHARACTERS = 80
_BATCH_BYTES = 4 * limits.MIB


class EventLog:
    """Events take the positions 0, 1, 2 and so on.

    `time` and `place` describe the record being read: a reader sets them, and each event that it
    adds then carries them.
    """

    facts: Facts
    count: int  # the position of the next event
    _state: Struct | None
    _delta: Delta

    def __init__(
        self,
        cursor: Cursor | None,
        deliver: Callable[[Delta, Cursor], None],
        check_bytes: float = math.inf,
        clip_event: Clip = clipped,
    ) -> None:
        self._clipped = clip_event
        self.time: float | None = None
        self.place: Place | None = None
        self._deliver = deliver
        self._check_bytes = check_bytes
        self._unchecked = False
        self._begin(cursor)

    def state(self, kind: type[StateT]) -> StateT:
        """Give the reader's own small, mutable state, which is saved with each batch."""
        if not isinstance(self._state, kind):
            saved = self._cursor.reader_state
            try:
                self._state = msgspec.msgpack.decode(saved, type=kind) if saved else kind()
            except msgspec.DecodeError as error:
                raise Rewritten from error
        return self._state

    def start_over(self) -> None:
        """Drop all that was read before. For formats that are read whole each time."""
        self._begin(None)

    def add(self, kind: Kind, text: str = "", **fields: Unpack[EventFields]) -> int:
        """Append an event, given as the fields of `Event`, and return its position."""
        if kind is not Kind.DIVIDER:
            self._note_time()
        fields.setdefault("place", self.place)
        inherited = self._cursor.inheriting
        return self._append(Event(kind, text, self.time, inherited=inherited, **fields))

    def divider(self, divider: Divider, text: str = "") -> int:
        return self.add(Kind.DIVIDER, text, divider=divider)

    def note_unread(self, kind: str) -> None:
        """Count a record of a kind that the reader neither reads nor passes over on purpose."""
        unread, kind = self._cursor.unread, kind[:_KIND_CHARACTERS]
        if kind in unread or len(unread) < limits.PROBLEMS_PER_THREAD:
            unread[kind] = unread.get(kind, 0) + 1

    def skip(self, file: str, cause: str, line: int | None = None) -> None:
        """Count a line or row that could not be read."""
        self._cursor.skipped_lines += 1
        self.warn(file, cause, line)

    def warn(self, file: str, cause: str, line: int | None = None) -> None:
        problem, problems = Problem(file, cause, line), self._cursor.problems
        if len(problems) < limits.PROBLEMS_PER_THREAD and problem not in problems:
            problems.append(problem)

    def checks_whole(self, size: int) -> bool:
        """Say whether to check this many old bytes for edits now. If not, a later read will."""
        self._unchecked |= size > self._check_bytes
        return size <= self._check_bytes

    def advance(self, size: int) -> None:
        """Count bytes as read. Call it only when the reader's state accounts for them."""
        self._delta.bytes_read += size
        if self._delta.bytes_read >= _BATCH_BYTES:
            self.flush()

    def flush(self, *, final: bool = False) -> None:
        self._cursor.count = self.count
        if self._state is not None:
            self._cursor.reader_state = msgspec.msgpack.encode(self._state)
        delta, self._delta = self._delta, Delta(first=self.count)
        delta.final, delta.unchecked = final, self._unchecked
        self._deliver(delta, self._cursor)

    def _begin(self, cursor: Cursor | None) -> None:
        self._cursor = cursor or Cursor()
        self.facts, self.count = self._cursor.facts, self._cursor.count
        self._state = None
        self._delta = Delta(restart=cursor is None, first=self.count)

    def _append(self, event: Event) -> int:
        self._delta.events.append(self._clipped(event))
        self.count += 1
        return self.count - 1

    def _note_time(self) -> None:
        cursor, time = self._cursor, self.time
        if time is not None and not cursor.inheriting and time > (cursor.last_time or 0):
            cursor.first_time, cursor.last_time = cursor.first_time or time, time
