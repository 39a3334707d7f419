"""All that keeping needs to know of the threads that it copies."""

from typing import Protocol

from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.source import SourceState


class Originals(Protocol):
    """Each method may block, and raises `UserError` if a thread or its source is out of reach."""

    def threads(self) -> list[Thread]: ...

    def sources(self) -> list[SourceState]: ...

    def entry(self, thread: Thread) -> Entry:
        """Give the thread's files, as the last scan found them."""

    def root_of(self, thread: Thread) -> str:
        """Give the path by which the agent's folder is reached, as in the thread's entry."""

    def read_file(self, thread: Thread, path: str, offset: int, length: int) -> bytes:
        """Read a range of one of the thread's files, as it lies on its source."""
