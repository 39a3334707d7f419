"""The parent's handle on a worker."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

import msgspec

from backscroll_scanner.scan import messages, spawn
from backscroll_scanner.scan.messages import Offline, Open, Reply, Request
from backscroll_scanner.sources import wsl
from backscroll_scanner.wsl_names import split_wsl_path

log = logging.getLogger(__name__)

_UNHANDLED_REPLIES = 24  # bounds the memory that a fast worker can take up here


class WorkerProcess:
    """No method waits for the child: on a hung mount it cannot even be killed."""

    def __init__(self, opening: Open, receive: Callable[["WorkerProcess", Reply], None]) -> None:
        if inside := split_wsl_path(opening.source.path):
            wsl.require_running(inside[0])  # or a stopped distro would cost a worker at each retry
        self._receive = receive
        self._room = threading.Semaphore(_UNHANDLED_REPLIES)
        self._outbox: SimpleQueue[Request | None] = SimpleQueue()
        self._ended = False
        self._process = spawn.worker()
        pipes = (self._process.stdin, self._process.stdout, self._process.stderr)
        for serve, pipe in zip((self._write, self._read, self._log), pipes, strict=True):
            threading.Thread(target=serve, args=(pipe,), daemon=True).start()
        self.send(opening)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def send(self, request: Request) -> None:
        self._outbox.put(request)

    def handled(self) -> None:
        """Call it once for each reply."""
        self._room.release()

    def end(self) -> None:
        self._ended = True
        self._outbox.put(None)
        self._room.release()
        self._process.kill()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while request := self._outbox.get():
                messages.send(pipe, request)

    def _read(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                for reply in messages.receive(pipe, Reply):
                    self._room.acquire()
                    if self._ended:
                        break
                    self._receive(self, reply)
        except msgspec.DecodeError:  # the scan would wait for that reply for ever
            log.exception("A worker's reply could not be read")
            self._process.kill()
        status = self._process.wait()
        self._process.kill()  # its ssh
        if not self._ended:
            self._receive(self, Offline(f"its scanning process ended with status {status}"))

    def _log(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                log.warning("worker: %s", line.decode(errors="replace").rstrip())
