"""What Backscroll needs to know of an agent."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import BinaryIO, ClassVar, Self, TypeVar

import msgspec
from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.model import Command, Place, Thread, Waiting
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.sources.files import FileInfo, slashed

T = TypeVar("T")


class Home(Struct, frozen=True):
    """A home folder, which may be another machine's and of another operating system."""

    path: str
    env: Mapping[str, str] = {}  # empty unless it is the user's own

    def variable(self, name: str) -> str | None:
        """Give the folder or file that an environment variable names."""
        if not (value := self.env.get(name, "").strip()):
            return None
        if value == "~" or value.startswith("~/"):
            value = self.path + value[1:]
        return slashed(os.path.abspath(value))


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """One thread as a survey sees it. It is read again whenever any of this changes."""

    name: str  # unique in its root, and the same after archiving or compression
    files: tuple[FileInfo, ...] = ()  # its own files and those it builds on; the main one first
    side: bytes = b""  # what side files or a shared database say about it
    database: str = ""  # the shared database that holds it, if any
    modified_at: float = 0.0  # for a thread without files
    borrowed_bytes: int = 0  # the size of those among `files` that are other threads'

    def with_side(self, side: object) -> Self:
        """Kept copies store it for good, so add a field only at the end, and with a default."""
        return msgspec.structs.replace(self, side=msgspec.msgpack.encode(side))

    def side_as(self, kind: type[T]) -> T:
        return msgspec.msgpack.decode(self.side, type=kind)

    @property
    def file(self) -> str:
        return self.files[0].path if self.files else self.database

    @property
    def mtime(self) -> float:
        return max((file.mtime for file in self.files), default=self.modified_at)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def own_size(self) -> int | None:
        return None if self.database else self.size - self.borrowed_bytes


class RestoreNeeds(Struct, frozen=True):
    """What a restored thread needs besides its own files."""

    files: Mapping[str, bytes] = {}  # by path on its host; written only where there is none
    warning: str = ""


class CannotResume(Exception):
    """The agent's own program cannot resume or fork this thread. The message says why."""


class Reader(ABC):
    """Knows one agent's format and commands. It has no state, so threads can share it."""

    agent: ClassVar[str]
    label: ClassVar[str]
    version: ClassVar[int] = 1  # raise it to have the agent's threads read again
    retention_days: ClassVar[int | None] = None  # if the agent deletes old threads by default
    question_tools: ClassVar[tuple[str, ...]] = ()  # such a call lasts until the person answers
    announces_waiting: ClassVar[bool] = False  # so `waits_for` decides, and no open call does

    @abstractmethod
    def roots(self, home: Home) -> Iterable[str]:
        """Give each place, on any operating system, where the agent's folder may be."""

    @abstractmethod
    def recognises(self, root: Root) -> bool:
        """Say whether a folder that the user added is this agent's, whatever its name."""

    @abstractmethod
    def survey(self, root: Root) -> Iterable[Entry]:
        """Group the files into threads. It runs often, so it opens files only inside memos."""

    def glance(self, root: Root) -> Iterable[Entry]:
        """If a first survey reads much, give its entries without that, to be listed meanwhile."""
        return ()

    @abstractmethod
    def read(self, root: Root, entry: Entry, out: Recorder) -> None:
        """Go on from `out.state(...)`. Reading in steps must give what reading at once gives."""

    def record(self, root: Root, entry: Entry, place: Place) -> bytes:
        """Fetch a raw record, as JSON. A place without a length is a whole file."""
        for file in entry.files:
            if file_tag(file.path) == place.file:
                if not place.length:
                    return root.read(file.path)
                with root.open(file.path) as stream:
                    stream.seek(place.offset)
                    return stream.read(min(place.length, limits.LINE_BYTES))
        raise Unreadable("the file that held this record is gone")

    def to_keep(self, path: str, original: BinaryIO) -> BinaryIO:
        """Give one of a thread's files as a kept copy may hold it. It must be no shorter."""
        return original

    def resume_command(self, thread: Thread, *, fork: bool = False) -> Command:
        """Give the agent's own command, in its host's paths. This touches no file."""
        raise CannotResume(f"{self.label} has no command that resumes a thread.")

    def after_restore(self, thread: Thread, now: float) -> RestoreNeeds:
        """Say what else the agent needs to find a restored thread, and to spare it."""
        return RestoreNeeds()

    def is_held(self, thread: Thread) -> bool | None:
        """Say whether a process on this machine has the thread open; None if that is unknown."""
        return None

    def waits_for(self, thread: Thread) -> Waiting | None:
        """Give what a process on this machine says, outside the history, that it waits for."""
        return None

    def integrations_file(self, thread: Thread) -> str | None:
        """Name the agent's own TOML settings, if they hold `[mcp_servers.*]` tables."""
        return None
