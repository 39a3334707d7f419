"""The new threads of a large scan, which are all previewed before any is read."""

from collections import Counter, deque
from collections.abc import Iterable

from backscroll_scanner import limits
from backscroll_scanner.scan import messages
from backscroll_scanner.scan.backlog import Job
from backscroll_scanner.scan.preview import can_preview
from backscroll_scanner.scan.process import WorkerProcess

_WORTHWHILE_BYTES = 16 * limits.MIB  # less is read whole in about a second
# By whether the source is local: threads in a request, and requests that a worker has at once.
_PACE = {True: (50, 2), False: (4, 16)}


class Listing:
    def __init__(self, *, local: bool) -> None:
        self._size, self._at_once = _PACE[local]
        self._waiting: deque[Job] = deque()
        self._asked: dict[int, tuple[WorkerProcess, list[Job]]] = {}
        self._numbers = 0

    def __bool__(self) -> bool:
        return bool(self._waiting or self._asked)

    @property
    def is_handed_out(self) -> bool:
        return not self._waiting

    def add(self, new: Iterable[Job]) -> None:
        jobs = [job for job in new if can_preview(job.ticket.entry)]
        if sum(job.size for job in jobs) >= _WORTHWHILE_BYTES:
            self._waiting += sorted(jobs, key=lambda job: -job.ticket.entry.mtime)

    def hand_out(self, workers: Iterable[WorkerProcess]) -> None:
        busy = Counter(worker for worker, _ in self._asked.values())
        for worker in workers:
            for _ in range(self._at_once - busy[worker]):
                if self._waiting:
                    jobs = [
                        self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))
                    ]
                    self._numbers += 1
                    self._asked[self._numbers] = worker, jobs
                    entries = [(job.location, job.ticket.entry) for job in jobs]
                    worker.send(messages.Preview(self._numbers, entries))

    def answered(self, number: int) -> list[Job]:
        return self._asked.pop(number)[1]
