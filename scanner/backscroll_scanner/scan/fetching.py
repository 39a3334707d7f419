"""Fetches what the index does not hold: raw records, images and overlong output."""

import threading
from queue import Empty, SimpleQueue

from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.scan.messages import Failed, Fetch, Fetched, Offline, Open, Reply
from backscroll_scanner.scan.process import WorkerProcess
from backscroll_scanner.sources.source import Source

_PATIENCE_SECONDS = 60
_IDLE_SECONDS = 20


class Fetcher:
    """Has a worker of its own, so that the user never waits behind indexing."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._worker: WorkerProcess | None = None
        self._replies: SimpleQueue[Reply] = SimpleQueue()
        self._retirement: threading.Timer | None = None

    def fetch(self, request: Fetch) -> bytes:
        with self._lock:
            reply = self._ask(request)
            if isinstance(reply, Offline):
                self.close()
            else:
                self._retirement = threading.Timer(_IDLE_SECONDS, self._retire)
                self._retirement.daemon = True
                self._retirement.start()
        if isinstance(reply, Fetched):
            return reply.data
        if isinstance(reply, Failed):
            raise Unreadable(reply.problem.cause, reply.problem.file)
        reason = reply.reason if isinstance(reply, Offline) else "no answer"
        raise Unreadable(f"{self._source.name} is offline: {reason}")

    def close(self) -> None:
        if self._retirement:
            self._retirement.cancel()
        if worker := self._worker:
            self._worker = None
            worker.end()
            self._replies.put(Offline("Backscroll is closing"))

    def _ask(self, request: Fetch) -> Reply:
        if self._retirement:
            self._retirement.cancel()
        if (worker := self._worker) is None:
            replies = self._replies = SimpleQueue()
            worker = WorkerProcess(Open(self._source), lambda _, reply: replies.put(reply))
            self._worker = worker
        worker.send(request)
        try:
            reply = self._replies.get(timeout=_PATIENCE_SECONDS)
        except Empty:
            return Offline("it does not answer")
        worker.handled()
        return reply

    def _retire(self) -> None:
        with self._lock:
            self.close()
