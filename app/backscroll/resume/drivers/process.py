"""One `codex app-server` process, here or over ssh, and the JSON-RPC that it speaks."""

import itertools
import os
import subprocess
import tempfile
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

import msgspec

from backscroll.live.remedies import Remedy
from backscroll.system import shell
from backscroll.system.machine import SSH_FAILED, ssh_failure
from backscroll.text import start_of
from backscroll_scanner.model import Command
from backscroll_scanner.process_tree import ProcessTree
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text

ANSWER_SECONDS = 20.0
POLL_SECONDS = 0.1

_CLOSING_SECONDS = 3
_LINE_BYTES = 256 << 20
_COMPLAINT_BYTES = 1000
_UNKNOWN_METHOD = -32601


class CodexError(Exception):
    """Codex cannot go on. The message is for the user."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies or (Remedy.RETRY, Remedy.TERMINAL)


class Refusal(CodexError):
    """Codex answered a request with an error."""

    def __init__(self, error: Json) -> None:
        self.reason = as_text(error.get("message"))
        self.is_unknown = error.get("code") == _UNKNOWN_METHOD or "unknown variant" in self.reason
        opening = "This Codex is too old; update it" if self.is_unknown else "Codex refused"
        super().__init__(f"{opening}: {start_of(self.reason, 80 if self.is_unknown else 1000)}")


class Stopped(CodexError):
    def __init__(self) -> None:
        super().__init__("Stopped before Codex took the message.", Remedy.RETRY)


class AppServer:
    """`messages` gets its notifications and requests, and last the `CodexError` that ended them."""

    def __init__(self, command: Command, host: str | None) -> None:
        self.messages: SimpleQueue[Json | CodexError] = SimpleQueue()
        self.failure: CodexError | None = None
        self._host = host
        self._greeted = False
        self._numbers = itertools.count(1)
        self._answers: dict[int, Future[Json]] = {}
        self._outbox: SimpleQueue[Json | None] = SimpleQueue()
        command = shell.located(Command(tuple(shell.over_ssh(host, command))) if host else command)
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = ProcessTree(
                command.argv, cwd=command.cwd, env=os.environ | command.env, stderr=self._complaints
            )
        except OSError as error:
            self._complaints.close()
            raise CodexError(f"Codex could not be started: {error}") from error
        self._threads = [
            threading.Thread(target=work, args=(pipe,), name="codex", daemon=True)
            for work, pipe in (
                (self._read, self._process.stdout),
                (self._write, self._process.stdin),
            )
        ]
        for thread in self._threads:
            thread.start()

    def send(self, message: Json) -> None:
        self._outbox.put(message)

    def request(self, method: str, **params: Any) -> Future[Json]:
        number, answer = next(self._numbers), Future[Json]()
        self._answers[number] = answer
        self.send({"id": number, "method": method, "params": params})
        return answer

    def call(self, method: str, stop: threading.Event, patience: int = 1, **params: Any) -> Json:
        """Wait for the result, until `stop` is set or for `patience` times the usual limit."""
        answer = self.request(method, **params)
        seconds = patience * ANSWER_SECONDS
        deadline = time.monotonic() + seconds
        while not wait([answer], POLL_SECONDS).done:
            if self.failure and not answer.done():
                raise self.failure
            if stop.is_set():
                raise Stopped
            if time.monotonic() > deadline:
                raise CodexError(f"Codex did not answer within {seconds:g} seconds.")
        return answer.result()

    def end(self) -> None:
        """Release the thread, and end Codex with all that it started."""
        self._process.end(lambda: self._outbox.put(None), _CLOSING_SECONDS)
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)
        self._complaints.close()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while message := self._outbox.get():
                pipe.write(msgspec.json.encode(message) + b"\n")
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            try:
                while line := pipe.readline(_LINE_BYTES):
                    self._take(line)
                raise self._explain_end()
            except CodexError as error:
                self.failure = error
                self.messages.put(error)

    def _take(self, line: bytes) -> None:
        try:
            message = msgspec.json.decode(line, type=dict)
        except (ValueError, RecursionError) as error:
            # A host's shell may print a greeting before Codex starts.
            if line.isspace() or (self._host and not self._greeted):
                return
            start = line[:200].decode(errors="replace").strip()
            raise CodexError(f"Codex sent a line that is not a JSON message: {start!r}") from error
        self._greeted = True
        # Codex numbers its own requests too, so only the method tells them from answers.
        if "method" in message:
            self.messages.put(message)
        elif isinstance(number := message.get("id"), int) and number in self._answers:
            answer = self._answers.pop(number)
            if "error" in message:
                answer.set_exception(Refusal(as_dict(message["error"])))
            else:
                answer.set_result(as_dict(message.get("result")))

    def _explain_end(self) -> CodexError:
        try:
            status = self._process.wait(_CLOSING_SECONDS)
            size = self._complaints.seek(0, os.SEEK_END)
            self._complaints.seek(max(0, size - _COMPLAINT_BYTES))
            complaints = self._complaints.read().decode(errors="replace").strip()
        except (subprocess.TimeoutExpired, ValueError):
            return CodexError("Codex closed its output.")
        if self._host and status == SSH_FAILED:
            return CodexError(str(ssh_failure(self._host, complaints)))
        how = f"signal {-status}" if status < 0 else f"status {status}"
        when = "unexpectedly" if self._greeted else "at once, as one that is too old does"
        return CodexError(f"Codex ended {when} ({how}). {complaints}".strip())
