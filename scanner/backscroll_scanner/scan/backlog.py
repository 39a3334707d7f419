"""The threads of one source that wait to be read, newest first."""

import heapq
import itertools
import math
import time

from msgspec import Struct

from backscroll_scanner.index.writer import Ticket
from backscroll_scanner.model import Origin
from backscroll_scanner.sources.source import Location

Name = tuple[int, str]  # root and entry


class Job(Struct):
    location: Location
    ticket: Ticket
    tries: int = 0
    checks_whole: bool = False  # however large its files are
    bytes_counted: int = 0
    is_live: bool = False  # its thread is growing, so someone may be watching
    superseded: bool = False  # its batches are dropped

    @property
    def name(self) -> Name:
        return self.ticket.root, self.ticket.entry.name

    @property
    def size(self) -> int:
        return max(1, self.ticket.entry.size)


class Backlog:
    def __init__(self) -> None:
        self.done_bytes = 0
        self.total_bytes = 0
        self._waiting: dict[Name, Job] = {}
        self._order: list[tuple[float, int, Name]] = []
        self._running: dict[Name, Job] = {}
        self._postponed: dict[Name, tuple[float, Job]] = {}
        self._numbers = itertools.count()
        self._began = time.time()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    @property
    def next_retry(self) -> float | None:
        return min((when for when, _ in self._postponed.values()), default=None)

    def waits(self, name: Name) -> bool:
        return name in self._waiting

    def has(self, name: Name) -> bool:
        return name in self._waiting or (
            name in self._running and not self._running[name].superseded
        )

    def add(self, job: Job) -> None:
        if not self:
            self.done_bytes = self.total_bytes = 0
        self._withdraw(job.name)
        self._waiting[job.name] = job
        self.total_bytes += job.size
        if job.name in self._running:
            self._running[job.name].is_live = True
        else:
            self._line_up(job)

    def hurry(self, origin: Origin, file: str) -> None:
        for name, job in self._waiting.items():
            if job.location.origin == origin and job.ticket.entry.file == file:
                job.is_live = True
                heapq.heappush(self._order, (-math.inf, -next(self._numbers), name))

    def prefer(self, job: Job) -> None:
        """Put it before all but the threads that are opened, or that change during the scan."""
        heapq.heappush(self._order, (-self._began, next(self._numbers), job.name))

    def cancel(self, name: Name) -> None:
        self._withdraw(name)
        if name in self._running:
            self._running[name].superseded = True

    def take(self) -> Job | None:
        for when, job in list(self._postponed.values()):
            if when <= time.monotonic():
                self.add(job)
        while self._order:
            name = heapq.heappop(self._order)[2]
            if name in self._waiting and name not in self._running:
                self._running[name] = self._waiting.pop(name)
                return self._running[name]
        return None

    def advance(self, job: Job, size: int) -> None:
        size = min(size, job.size - job.bytes_counted)
        job.bytes_counted += size
        self.done_bytes += size

    def finish(self, job: Job, retry_in: float | None = None) -> None:
        """With `retry_in`, it is read again after that many seconds, unless it changes first."""
        self.advance(job, job.size)
        del self._running[job.name]
        if job.name in self._waiting:
            self._line_up(self._waiting[job.name])
        elif retry_in is not None:
            again = Job(job.location, job.ticket, job.tries + 1, checks_whole=True)
            self._postponed[job.name] = (time.monotonic() + retry_in, again)

    def _withdraw(self, name: Name) -> None:
        self._postponed.pop(name, None)
        if earlier := self._waiting.pop(name, None):
            self.total_bytes -= earlier.size

    def _line_up(self, job: Job) -> None:
        heapq.heappush(self._order, (-job.ticket.entry.mtime, next(self._numbers), job.name))
