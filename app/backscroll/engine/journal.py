"""A thread's append-only file, and what its records add up to."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from backscroll.errors import UserError
from backscroll.storage import atomic
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Cause, State, Status
from backscroll_scanner.reader_kit.values import BadJson, Json, WrongType, as_dict, parse
from backscroll_scanner.readers.backscroll import records
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    Call,
    Declaration,
    Identity,
    Item,
    Note,
    Record,
    Result,
)
from backscroll_scanner.sources.regular import read_regular

_LARGEST_FILE = 2048 * MIB
_encode_lines = msgspec.json.Encoder().encode_lines


class Step(Struct):
    """A call, and how far it got."""

    call: Call
    started: bool = False
    result: Result | None = None

    @property
    def status(self) -> Status:
        return self.result.status if self.result else Status.UNFINISHED

    @property
    def output(self) -> str:
        return self.result.output if self.result else ""


class Journal:
    """Change it only through `stage` and `append`, and only while the thread's lock is held."""

    def __init__(self, path: Path, identity: Identity) -> None:
        self.path = path
        self.identity = identity
        self.prefix = ""
        self.tools: tuple[Declaration, ...] | None = None
        self.found: list[str] = []  # deferred tools that a search has brought in
        self.memory: Json = {}
        self.history: list[Item] = []
        self.counted_tokens = 0  # the provider's count of the history's first `counted_items`
        self.counted_items = 0
        self.call_ids: set[str] = set()
        self.request = ""  # the person's last message
        self.steps: list[Step] = []  # since that message
        self.partial = ""  # streamed text that no reply holds yet
        self.turn_is_open = False
        self.is_closed = False  # the last word is the close of an interruption
        self.cause: Cause | None = None  # of the last turn's end
        self.damaged_lines = 0
        self._turn_start = 0
        self._size = 0
        self._staged: list[Record] = []

    @classmethod
    def load(cls, path: Path) -> "Journal":
        """A line that cannot be read costs only that line."""
        try:
            data = read_regular(path, _LARGEST_FILE)
            stored, damaged = _decoded(data)
        except OSError as error:
            raise UserError(f"Could not read {path}: {error.strerror or error}.") from error
        except records.NewerFormat:
            raise atomic.from_newer_release(path) from None
        identity = next((record for record in stored if isinstance(record, Identity)), None)
        if identity is None:
            raise UserError(f"{path} has lost its first record, so it cannot be continued.")
        journal = cls(path, identity)
        journal._size, journal.damaged_lines = len(data), damaged
        for record in stored:
            journal._apply(record)
        return journal

    @property
    def is_current(self) -> bool:
        """Whether the file holds just what is known here: another process may have had a turn."""
        with suppress(OSError):
            return not self._staged and self.path.stat().st_size == self._size
        return False

    @property
    def state(self) -> State:
        if self.turn_is_open or self.is_closed:
            return State.INTERRUPTED
        return self.cause.state if self.cause else State.COMPLETED

    @property
    def turn_steps(self) -> list[Step]:
        return self.steps[self._turn_start :]

    def stage(self, *new: Record) -> None:
        """Take records in, to be written with the next `append`."""
        self._staged += new
        for record in new:
            self._apply(record)

    def move(self, **place: str | None) -> None:
        """Stage a same-id record, if the folder, the branch or the commit is another now."""
        moved = msgspec.structs.replace(self.identity, **place)
        if moved != self.identity:
            self.stage(msgspec.structs.replace(moved, time=time.time()))

    def append(self, *new: Record, sync: bool = True) -> None:
        """Write all of the records, and those staged, or none of them."""
        self.stage(*new)
        if self._size:
            self._extend(self._staged, sync)
        else:
            with atomic.replacing(self.path) as file:
                size = file.write(_encode_lines(self._staged))
            self._size = size
        self._staged = []

    def _extend(self, new: Iterable[Record], sync: bool) -> None:
        try:
            with open(self.path, "r+b", buffering=0) as file:
                size = file.seek(-1, os.SEEK_END) + 1
                # A line that a crash tore must not swallow the next.
                data = (b"" if file.read(1) == b"\n" else b"\n") + _encode_lines(new)
                try:
                    while data:
                        data = data[file.write(data) :]
                    if sync:
                        os.fsync(file.fileno())
                except OSError:
                    file.truncate(size)
                    raise
                self._size = file.tell()
        except OSError as error:
            raise atomic.cannot_save(self.path, error) from error

    def _apply(self, record: Record) -> None:
        match record:
            case Identity() if record.id == self.identity.id:
                self.identity = record
            case records.Prefix(text=text):
                self.prefix = text
            case records.Tools(tools=tools):
                self.tools = tools
            case records.Memory(values=values):
                self.memory.update(values)
            case records.TurnStart():
                self.turn_is_open, self.is_closed = True, False
                self._turn_start = len(self.steps)
            case records.TurnEnd(cause=cause):
                self.turn_is_open, self.cause = False, cause
            case records.Partial(offset=offset, text=text):
                self.partial = self.partial[:offset] + text
            case records.CallStart(id=call_id) if step := self._waiting(call_id):
                step.started = True
            case records.Compaction():
                self.history, self.counted_tokens = record.history, 0
            case records.User() | Note() | Assistant() | Result():
                self._add(record)

    def _add(self, item: Item) -> None:
        self.history.append(item)
        match item:
            case records.User(text=text):
                self.request, self.steps, self._turn_start = text, [], 0
            case Assistant(calls=calls, finish_reason=finish_reason):
                self.partial, self.is_closed = "", finish_reason == "interrupt_close"
                self.steps += (Step(call, started=item.inherited) for call in calls)
                self.call_ids.update(call.id for call in calls)
                if item.usage and finish_reason is None:  # a close is sent no history
                    self.counted_tokens = item.usage.prompt
                    self.counted_items = len(self.history) - 1
            case Result():
                self.found += (name for name in item.found if name not in self.found)
                if step := self._waiting(item.id):
                    step.result = item

    def _waiting(self, call_id: str) -> Step | None:
        waiting = (step for step in reversed(self.steps) if step.result is None)
        return next((step for step in waiting if step.call.id == call_id), None)


def _decoded(data: bytes) -> tuple[list[Record], int]:
    """Give the records of known kinds, and the number of lines that could not be read."""
    stored, damaged = [], 0
    for line in filter(bytes.strip, data.split(b"\n")):
        try:
            fields = as_dict(parse(line.rstrip(b"\0").rpartition(b"\0")[2]))
            if record := records.record_from(fields):
                stored.append(record)
        except (BadJson, WrongType):
            damaged += 1
    return stored, damaged
