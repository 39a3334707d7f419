"""What a scan and its workers say to each other, and how."""

from collections.abc import Iterator
from typing import IO, Any, Literal

import msgspec
from msgspec import Struct

from backscroll_scanner.index.batch import Batch
from backscroll_scanner.model import Event, Place, Problem, Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.source import Location, Source

LOCAL_READS = 2  # at once: one to work on, while the other's batch is on its way


class _Message(Struct, frozen=True, tag=True):
    pass


class Open(_Message, frozen=True):
    """Always the first."""

    source: Source
    tool_output: bool = True
    in_background: bool = False  # no command is waiting for it


class Survey(_Message, frozen=True):
    known: list[tuple[Location, bytes]]  # the roots found last time, with their memos
    watch: bool


class Nudge(_Message, frozen=True):
    """Look at everything again now."""


class Read(_Message, frozen=True):
    job: int
    location: Location
    entry: Entry
    cursor: bytes | None
    check_bytes: float  # a file of which more was read before is checked only at its ends


class Preview(_Message, frozen=True):
    number: int
    entries: list[tuple[Location, Entry]]


class Fetch(_Message, frozen=True):
    location: Location
    entry: Entry
    what: Literal["record", "image", "whole", "range"]
    place: Place = Place()
    number: int = 0  # of an image
    path: str = ""  # of a range
    events: tuple[Event, ...] = ()  # clipped ones, to be made whole


class Rest(_Message, frozen=True):
    """Nothing is left to read for now."""


class Findings(Struct, frozen=True):
    location: Location
    changed: list[tuple[Entry, bytes]]  # each with its stamp
    gone: list[str] | None  # None: `changed` is all there is
    unreadable: list[str]  # paths under which absence proves nothing
    problems: list[Problem]
    memos: bytes | None
    unread: dict[str, int] = {}


class Glanced(_Message, frozen=True):
    """It may come ahead of the first `Surveyed`."""

    locations: tuple[Location, ...]
    entries: list[tuple[Location, Entry]]


class Surveyed(_Message, frozen=True):
    locations: tuple[Location, ...]
    tried: tuple[str, ...]
    findings: list[Findings]
    notice: str | None = None


class Offline(_Message, frozen=True):
    reason: str


class Previewed(_Message, frozen=True):
    number: int
    threads: list[Thread | None]


class Progressed(_Message, frozen=True):
    job: int
    batch: Batch


class Failed(_Message, frozen=True):
    job: int
    problem: Problem
    transient: bool = False  # worth another try even if the file does not change


class Fetched(_Message, frozen=True):
    data: bytes


Request = Open | Survey | Nudge | Preview | Read | Fetch | Rest
Reply = Glanced | Surveyed | Offline | Previewed | Progressed | Failed | Fetched


def send(pipe: IO[bytes], message: Request | Reply) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes], kind: Any) -> Iterator[Any]:
    decode = msgspec.msgpack.Decoder(kind).decode
    while size := int.from_bytes(pipe.read(4)):
        if len(data := pipe.read(size)) < size:
            return
        yield decode(data)
