"""The child process that touches a source. It may hang there, so it holds nothing."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING

from msgspec.structs import replace

from backscroll_scanner.scan import messages
from backscroll_scanner.scan.jobs import Jobs
from backscroll_scanner.scan.messages import Offline, Reply, Request
from backscroll_scanner.scan.polling import Poller
from backscroll_scanner.scan.survey import Roots, Surveyor
from backscroll_scanner.sources.connect import connect
from backscroll_scanner.sources.files import Unreachable

if TYPE_CHECKING:
    from backscroll_scanner.scan.watching import Watcher

log = logging.getLogger(__name__)

_THREADS = 20
_SURVEY_REST = 3  # a busy agent costs at most a quarter of a core in surveys
_NICENESS = 10
_PIPE_BYTES = 1 << 20


class Worker:
    def __init__(self, opening: messages.Open, pipe: IO[bytes]) -> None:
        self._opening = opening
        self._pipe = pipe
        self._pipe_lock = threading.Lock()
        self._pool = ThreadPoolExecutor(_THREADS)
        local = opening.source.is_local
        self._reads = ThreadPoolExecutor(messages.LOCAL_READS) if local else self._pool
        self._watcher: Watcher | Poller | None = None
        self._connected: Future[tuple[Roots, Jobs]] = self._pool.submit(self._connect)

    def handle(self, request: Request) -> None:
        """Never blocks, so that the end of the input is always noticed."""
        pool = self._reads if isinstance(request, messages.Read | messages.Preview) else self._pool
        pool.submit(self._guarded, partial(self._serve, request))

    def reply(self, message: Reply) -> None:
        with self._pipe_lock, suppress(OSError):
            messages.send(self._pipe, message)

    def _connect(self) -> tuple[Roots, Jobs]:
        source = self._opening.source
        roots = Roots(source, connect(source, lambda reason: self.reply(Offline(reason))))
        return roots, Jobs(roots, self.reply, tool_output=self._opening.tool_output)

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Unreachable as error:
            self.reply(Offline(str(error)))
        except Exception as error:
            log.exception("The worker for %s failed", self._opening.source.name)
            self.reply(Offline(f"scanning failed ({type(error).__name__}: {error})"))

    def _serve(self, request: Request) -> None:
        roots, jobs = self._connected.result()
        match request:
            case messages.Read():
                jobs.read(request)
            case messages.Preview():
                jobs.preview(request)
            case messages.Fetch():
                jobs.fetch(request)
            case messages.Rest():
                jobs.rest()
            case messages.Nudge() if self._watcher:
                self._watcher.nudge()
            case messages.Survey():
                surveyor = Surveyor(roots, request.known)
                if glanced := surveyor.glance():
                    self.reply(glanced)
                self.reply(surveyor.survey())
                if request.watch:
                    self._watch(surveyor)

    def _watch(self, surveyor: Surveyor) -> None:
        from backscroll_scanner.scan.watching import CannotWatch, Watcher

        self._watcher = Watcher(surveyor) if surveyor.tree.files.is_local else Poller(surveyor)
        if self._opening.source.own:  # or the first append would wait for numpy
            self._pool.submit(import_module, "backscroll_scanner.index.grams")
        while True:
            try:
                changed = self._watcher.wait()
            except CannotWatch as error:
                self._watcher = Poller(surveyor, f"Polling for changes: {error}")
                self._watcher.nudge()  # events that were waiting are lost
                continue
            began = time.thread_time()
            self.reply(replace(surveyor.survey(changed), notice=self._watcher.notice))
            time.sleep(min(1, _SURVEY_REST * (time.thread_time() - began)))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # parsed records hold no cycles
    sys.setswitchinterval(0.02)
    if sys.platform == "win32":
        # There, loading numpy would wait for ever behind this thread's read of standard input.
        import_module("numpy")
    requests = messages.receive(sys.stdin.buffer, Request)
    if opening := next(requests, None):
        _lower_priority(of_session=opening.in_background)
        _widen(sys.stdout.buffer)
        worker = Worker(opening, sys.stdout.buffer)
        for request in requests:
            worker.handle(request)
    os._exit(0)  # its threads may be stuck, and hold nothing worth waiting for


def _widen(pipe: IO[bytes]) -> None:
    """The parent needs its interpreter for each pipeful, and a window may be using that."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _lower_priority(*, of_session: bool) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            import psutil

            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(_NICENESS)
            # Linux shares the cores between sessions first, and niceness counts only within one.
            if of_session and os.getsid(0) == os.getpid():
                Path("/proc/self/autogroup").write_text(str(_NICENESS))
