"""The new threads of a large scan, which are all listed before the rest is read."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence

from backscroll_scanner import limits
from backscroll_scanner.index.writer import Ticket
from backscroll_scanner.model import Thread
from backscroll_scanner.scan import messages
from backscroll_scanner.scan.backlog import Backlog, Job, Name
from backscroll_scanner.scan.preview import can_preview
from backscroll_scanner.scan.process import WorkerProcess

_WORTHWHILE_BYTES = 16 * limits.MIB  # less is read whole in about a second
# By whether the source is local: threads in a request, and requests that a worker has at once.
_PACE = {True: (50, 2), False: (4, 16)}


class Listing:
    """A thread is listed by its preview, or else by being read ahead of the others."""

    def __init__(self, backlog: Backlog, *, local: bool) -> None:
        self._backlog = backlog
        self._size, self._at_once = _PACE[local]
        self._waiting: deque[Job] = deque()
        self._asked: dict[int, tuple[WorkerProcess, list[Job]]] = {}
        self._has_preview: dict[Name, bool] = {}  # true too while it is being made
        self._numbers = 0

    def __bool__(self) -> bool:
        return bool(self._waiting or self._asked)

    @property
    def is_handed_out(self) -> bool:
        return not self._waiting

    def add(self, new: Sequence[Job]) -> None:
        if sum(job.size for job in new) < _WORTHWHILE_BYTES:
            return
        for job in sorted(new, key=lambda job: -job.ticket.entry.mtime):
            if not self._has_preview.get(job.name, can_preview(job.ticket.entry)):
                self._backlog.prefer(job)
            elif job.name not in self._has_preview:
                self._has_preview[job.name] = True
                self._waiting.append(job)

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

    def take(self, answer: messages.Previewed, *, surveyed: bool) -> list[tuple[Ticket, Thread]]:
        """Give the previews to store. Only after the survey is it known which are still wanted."""
        previews = []
        for job, thread in zip(self._asked.pop(answer.number)[1], answer.threads, strict=True):
            if thread is None:
                self._has_preview[job.name] = False
                self._backlog.prefer(job)
            elif not surveyed or self._backlog.has(job.name):
                previews.append((job.ticket, thread))
        return previews
