"""One spell of scanning a source: from starting its worker until done, stopped or offline."""

import itertools
import math
import os
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue

from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.index.writer import Ticket, Writer, root_identities
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.scan import edit_checks, messages
from backscroll_scanner.scan.backlog import Backlog, Job
from backscroll_scanner.scan.intake import Intake
from backscroll_scanner.scan.listing import Listing
from backscroll_scanner.scan.messages import Findings, Reply
from backscroll_scanner.scan.process import WorkerProcess
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.source import Location, SourceState

_JOBS_PER_WORKER = 16  # hides round trips
_JOBS_PER_LOCAL_WORKER = 64  # with the next, enough to last through a commit
_BYTES_QUEUED_LOCALLY = 12 * limits.MIB
_BYTES_PER_EXTRA_WORKER = 24 * limits.MIB
_MOST_WORKERS = min(os.cpu_count() or 1, 4)
_LAST_SEEN_SECONDS = 60
_REST_SECONDS = 2.0


class SourceScan:
    def __init__(
        self,
        writer: Writer,
        state: SourceState,
        *,
        tool_output: bool,
        watch: bool,
        changed: Callable[[], None],
    ) -> None:
        self.state = state
        self.backlog = Backlog()
        self.surveyed = False
        self.workers: list[WorkerProcess] = []
        self._writer = writer
        self._opening = messages.Open(state.source, tool_output, in_background=watch)
        self._watch = watch
        self._checking = edit_checks.policy(local=state.source.is_local, watch=watch)
        self._changed = changed
        self._inbox: SimpleQueue[tuple[WorkerProcess, Reply] | Thread | None] = SimpleQueue()
        self._jobs: dict[int, tuple[WorkerProcess, Job]] = {}
        self._intake = Intake()
        self._listing = Listing(self.backlog, local=state.source.is_local)
        self._numbers = itertools.count(1)
        self._rest_at: float | None = None
        self._stopped = False
        # Another scan may add threads that are too new for this one's survey to have seen.
        self._last_row = writer.last_row()
        self._generation = writer.generation

    @property
    def is_busy(self) -> bool:
        return not self.surveyed or bool(self.backlog or self._listing)

    def stop(self) -> None:
        self._stopped = True  # ahead of the replies that wait
        self._inbox.put(None)

    def nudge(self) -> None:
        for worker in self.workers[:1]:
            worker.send(messages.Nudge())

    def hurry(self, thread: Thread) -> None:
        """Read this thread next, if it waits."""
        self._inbox.put(thread)

    def run(self) -> None:
        """Raises `Unreachable` if the source goes away."""
        try:
            self._start_worker().send(messages.Survey(self._known_roots(), self._watch))
            while self._step():
                if not (self._watch or self.is_busy or self._retries_at_once()):
                    self._writer.tidy()
                    return
        finally:
            for worker in self.workers:
                worker.end()

    def _known_roots(self) -> list[tuple[Location, bytes]]:
        access, writer = self.state.source.access, self._writer
        return [(at, writer.memos(writer.root(at.origin, access))) for at in self.state.locations]

    def _step(self) -> bool:
        alarms = (self._rest_at, self.backlog.next_retry, self._intake.due_at)
        times = [when for when in alarms if when is not None]
        try:
            timeout = max(0.01, min(times) - time.monotonic()) if times else None
            if (message := self._inbox.get(timeout=timeout)) is None or self._stopped:
                return False
        except Empty:
            self._rest_if_due()
        else:
            if isinstance(message, Thread):
                self.backlog.hurry(message.origin, message.file)
            else:
                message[0].handled()
                self._handle(message[1])
        self._hand_out_jobs()
        if (due := self._intake.due_at) and (due <= time.monotonic() or not self._jobs):
            self._commit()
            self._hand_out_jobs()
        return True

    def _handle(self, reply: Reply) -> None:
        if isinstance(reply, messages.Progressed):
            self._intake.add(self._jobs[reply.job][1], reply.batch, is_listing=bool(self._listing))
            if reply.batch.final:
                del self._jobs[reply.job]
            return
        if isinstance(reply, messages.Previewed):
            self._writer.require(self._generation)
            self._writer.add_previews(self._listing.take(reply, surveyed=self.surveyed))
            self._work_was_done()
            return
        self._commit()  # what comes next may concern the same threads
        match reply:
            case messages.Offline():
                raise Unreachable(reply.reason)
            case messages.Glanced():
                self._take_glance(reply)
            case messages.Surveyed():
                new: list[Job] = []
                news = [self._take_findings(findings, new) for findings in reply.findings]
                self._listing.add(new)
                if self._save_state(reply) or any(news) or not self.surveyed:
                    self.surveyed = True
                    self._work_was_done()
                elif not self.backlog:
                    self.workers[0].send(messages.Rest())
            case messages.Failed():
                self._give_up(reply)
                self._work_was_done()

    def _work_was_done(self) -> None:
        self._rest_at = time.monotonic() + _REST_SECONDS
        self._changed()

    def _save_state(self, survey: messages.Surveyed) -> bool:
        """Return whether anything but the time changed."""
        before, now = self.state, time.time()
        fields = (survey.locations, survey.tried, survey.notice, self._opening.tool_output)
        news = SourceState(before.source, None, before.last_seen, *fields) != before
        if news or now - (before.last_seen or 0) > _LAST_SEEN_SECONDS:
            self.state = SourceState(before.source, None, now, *fields)
            self._writer.save_source(self.state)
            if lost := root_identities(before) - root_identities(self.state):
                self._writer.drop_roots(lost)
        return news

    def _take_glance(self, glance: messages.Glanced) -> None:
        """The source must own the roots first, or removing it would leave their rows behind."""
        locations = tuple(dict.fromkeys((*self.state.locations, *glance.locations)))
        self.state = replace(self.state, locations=locations)
        self._writer.save_source(self.state)
        roots = {at: self._writer.root(at.origin, self.state.source.access) for at in locations}
        self._listing.add(
            [Job(at, Ticket(roots[at], each, b"", "")) for at, each in glance.entries]
        )

    def _take_findings(self, findings: Findings, new: list[Job]) -> bool:
        """Add to `new` the threads of a root's first survey that the index has not read."""
        location, writer = findings.location, self._writer
        root = writer.root(location.origin, self.state.source.access)
        recipe = f"{READERS[location.origin.agent].version}/{self._opening.tool_output:d}"
        writer.save_survey(root, findings.problems, findings.unread, findings.memos)
        last_row = writer.last_row() if self.surveyed else self._last_row
        stamps = writer.stamps(root, last_row) if findings.gone is None else {}
        for entry, stamp in findings.changed:
            ticket = Ticket(root, entry, stamp + recipe.encode(), recipe)
            if (stored := stamps.pop(entry.name, None)) != ticket.stamp:
                is_at_rest = stored == ticket.unchecked_stamp
                self.backlog.add(job := Job(location, ticket, checks_whole=is_at_rest))
                new += [job] * (stored is None and findings.gone is None)
        gone = list(stamps) if findings.gone is None else findings.gone
        for name in gone:
            self.backlog.cancel((root, name))
        writer.drop(root, gone, unless_under=findings.unreadable)
        return bool(gone or findings.changed)

    def _hand_out_jobs(self) -> None:
        local = self.state.source.is_local
        left = self.backlog.total_bytes - self.backlog.done_bytes
        wanted = min(_MOST_WORKERS, len(self.backlog), 1 + left // _BYTES_PER_EXTRA_WORKER)
        if self._listing and not self.surveyed:
            wanted = min(_MOST_WORKERS, 2)  # the first is surveying
        if local and len(self.workers) < wanted:
            self._start_worker()
        self._listing.hand_out(self.workers if self.surveyed else self.workers[-1:])
        for worker in self.workers if self._listing.is_handed_out else ():
            while self._has_room(worker, local=local) and (job := self.backlog.take()):
                number, cursor = next(self._numbers), self._writer.begin(job.ticket)
                self._jobs[number] = worker, job
                job.is_live |= cursor is not None
                limit = math.inf if job.checks_whole else self._checking.bytes_at_once
                worker.send(messages.Read(number, job.location, job.ticket.entry, cursor, limit))

    def _has_room(self, worker: WorkerProcess, *, local: bool) -> bool:
        """A local worker reads only a few threads at once, and none may queue behind huge ones."""
        sizes = [job.size for owner, job in self._jobs.values() if owner is worker]
        if not local:
            return len(sizes) < _JOBS_PER_WORKER
        is_light = len(sizes) < _JOBS_PER_LOCAL_WORKER and sum(sizes) <= _BYTES_QUEUED_LOCALLY
        return is_light or len(sizes) < messages.LOCAL_READS

    def _commit(self) -> None:
        self._writer.require(self._generation)
        if not (batches := self._intake.take(more_to_come=bool(self._jobs))):
            return
        wanted = [(job, batch) for job, batch in batches if not job.superseded]
        stored = self._writer.commit([(job.ticket, batch) for job, batch in wanted])
        for (job, _), is_stored in zip(wanted, stored, strict=True):
            if not is_stored:
                # Another scan moved the cursor. Whatever that one leaves is read from there.
                job.superseded = True
                if not self.backlog.waits(job.name):
                    self.backlog.add(Job(job.location, job.ticket))
        for job, batch in batches:
            self.backlog.advance(job, batch.bytes_read)
            if batch.final:
                is_due = batch.unchecked and self._watch and not job.superseded
                self.backlog.finish(job, self._checking.pause_for(job.size) if is_due else None)
        self._work_was_done()

    def _give_up(self, reply: messages.Failed) -> None:
        job = self._jobs.pop(reply.job)[1]
        if not job.superseded:
            self._writer.give_up(job.ticket, reply.problem, until_changed=not reply.transient)
        retry = reply.transient and not job.superseded and job.tries < 6
        self.backlog.finish(job, 0.1 * 4**job.tries if retry else None)

    def _retries_at_once(self) -> bool:
        when = self.backlog.next_retry
        return when is not None and when - time.monotonic() < 0.2

    def _rest_if_due(self) -> None:
        if self._rest_at is None or self._rest_at > time.monotonic():
            return
        self._rest_at = None
        if not self.is_busy:
            while len(self.workers) > 1:
                self.workers.pop().end()
            self.workers[0].send(messages.Rest())
            self._writer.tidy()

    def _start_worker(self) -> WorkerProcess:
        worker = WorkerProcess(self._opening, lambda *message: self._inbox.put(message))
        self.workers.append(worker)
        return worker
