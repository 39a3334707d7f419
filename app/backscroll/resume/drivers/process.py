"""An agent's process, here or over ssh, which speaks one JSON object a line."""

import os
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

import orjson
from msgspec.structs import replace

from backscroll.resume.drivers.errors import AgentError, Stopped
from backscroll.system import shell
from backscroll.system.login import login_environment
from backscroll.system.machine import SSH_FAILED, ssh_failure
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Command
from backscroll_scanner.process_tree import ProcessTree
from backscroll_scanner.reader_kit.values import BadJson, Json, parse

ANSWER_SECONDS = 20.0
LOADING_PATIENCE = 6  # a long history, and integrations that are slow to start

_POLL_SECONDS = 0.1
_CLOSING_SECONDS = 3
_LINE_BYTES = 256 * MIB
_COMPLAINT_BYTES = 1000
# A host ends nothing when ssh goes away, and not every agent leaves at the end of its input.
_WATCH_INPUT = """
folder=$(mktemp -d) && mkfifo "$folder/input" || exit
exec 3<&0
{
    trap '' TERM
    cat <&3 >"$folder/input"
    for signal in TERM KILL; do sleep 2; kill -s $signal -- -$$ || kill -s $signal $$ || break; done
} >/dev/null 2>&1 &
exec <"$folder/input" 3<&-
rm -r "$folder"
exec "$@"
"""


class AgentProcess:
    """Any thread may `send`, but only one receives."""

    def __init__(
        self,
        label: str,
        command: Command,
        host: str | None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """The environment is the login shell's unless one is given: an agent's keys are there."""
        self.label = label
        self.stop = threading.Event()  # once set, it cuts waiting short
        self.failure: AgentError | None = None  # why it says no more
        self._host = host
        self._greeted = False
        self._inbox: SimpleQueue[Json | AgentError] = SimpleQueue()
        self._passed_over: deque[Json] = deque()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        if host:
            command = Command(tuple(shell.over_ssh(host, _ending_with_its_input(command))))
        argv = shell.located(command).argv
        variables = {**(environment or login_environment()), **command.env}
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = ProcessTree(
                argv, cwd=command.cwd, env=variables, stderr=self._complaints
            )
        except OSError as error:
            self._complaints.close()
            raise AgentError(f"{label} could not be started: {error}") from error
        self._threads = [
            threading.Thread(target=work, args=(pipe,), name="agent", daemon=True)
            for work, pipe in (
                (self._read, self._process.stdout),
                (self._write, self._process.stdin),
            )
        ]
        for thread in self._threads:
            thread.start()

    def send(self, message: Json) -> None:
        self._outbox.put(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))

    def receive(self, seconds: float | None = _POLL_SECONDS) -> Json | None:
        """Give the next message, or None if none comes in time. After the last, it raises."""
        return self._passed_over.popleft() if self._passed_over else self._next(seconds)

    def wait_for(self, wanted: Callable[[Json], bool], patience: int = 1) -> Json:
        """Wait `patience` times the usual limit. Other messages are kept for `receive`."""
        seconds = patience * ANSWER_SECONDS
        deadline = time.monotonic() + seconds
        while not self.stop.is_set():
            if message := self._next(_POLL_SECONDS):
                if wanted(message):
                    return message
                self._passed_over.append(message)
            if time.monotonic() > deadline:
                raise AgentError(f"{self.label} did not answer within {seconds:g} seconds.")
        raise Stopped(self.label)

    def end(self) -> None:
        """Release the thread, and end the agent with all that it started."""
        self._process.end(lambda: self._outbox.put(None), _CLOSING_SECONDS)
        for thread in self._threads:
            thread.join(_CLOSING_SECONDS)
        self._complaints.close()

    def _next(self, seconds: float | None) -> Json | None:
        try:
            received = self._inbox.get(timeout=seconds)
        except Empty:
            return None
        if isinstance(received, AgentError):
            self._inbox.put(received)  # for whoever asks next
            raise received
        return received

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            try:
                while line := pipe.readline(_LINE_BYTES):
                    self._take(line)
                raise self._explain_end()
            except AgentError as error:
                self.failure = error
                self._inbox.put(error)

    def _take(self, line: bytes) -> None:
        try:
            message = parse(line)
        except BadJson:
            message = None
        may_be_banner = self._host and not self._greeted  # of the host's shell
        if isinstance(message, dict):
            self._greeted = True
            self._inbox.put(message)
        elif not (line.isspace() or may_be_banner):
            start = line[:200].decode(errors="replace").strip()
            raise AgentError(f"{self.label} sent a line that is not a JSON message: {start!r}")

    def _explain_end(self) -> AgentError:
        try:
            status = self._process.wait(_CLOSING_SECONDS)
            size = self._complaints.seek(0, os.SEEK_END)
            self._complaints.seek(max(0, size - _COMPLAINT_BYTES))
            complaints = self._complaints.read().decode(errors="replace").strip()
        except (subprocess.TimeoutExpired, ValueError):
            return AgentError(f"{self.label} closed its output.")
        if self._host and status == SSH_FAILED:
            return AgentError(str(ssh_failure(self._host, complaints)))
        how = f"signal {-status}" if status < 0 else f"status {status}"
        when = "unexpectedly" if self._greeted else "at once, as one that is too old does"
        return AgentError(f"{self.label} ended {when} ({how}). {complaints}".strip())


def _ending_with_its_input(command: Command) -> Command:
    script = shell.finding(command.argv[0]) + _WATCH_INPUT
    return replace(command, argv=("sh", "-c", script, "sh", *command.argv))
