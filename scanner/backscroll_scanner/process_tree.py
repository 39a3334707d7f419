"""The one way to start a program, and to end it with all that it started.

A tree shows no console, does not get our terminal's Ctrl+C, and never outlives this process,
even if that is killed. For asyncio, `backscroll.system.async_tree` gives the same promises.
"""

import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from backscroll_scanner.tether import CREATION_FLAGS, GRACE_SECONDS, Tether

Stream = int | IO[bytes]


class ProcessTree(subprocess.Popen[bytes]):
    """Always finish with `end` or `kill`, also after it has exited: its children may not have."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.PIPE,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.DEVNULL,
    ) -> None:
        super().__init__(
            argv,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=CREATION_FLAGS,
        )
        try:
            self._tether = Tether(self.pid)
        except BaseException:
            super().kill()
            raise

    def end(self, ask: Callable[[], object] | None = None, seconds: float = GRACE_SECONDS) -> None:
        """End it gently, then by force. This blocks, but not for ever.

        `ask` is the program's own way to be told, such as closing its input; it gets `seconds`.
        """
        try:
            if ask:
                self._tether.gather()
                ask()
                self._wait_at_most(seconds)
            self._tether.terminate()
            self._wait_at_most(GRACE_SECONDS)
        finally:
            self.kill()
        self._wait_at_most(GRACE_SECONDS)

    def kill(self) -> None:
        """Kill it at once. This never waits: a process on a hung mount cannot even die."""
        self._tether.kill()

    def _wait_at_most(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.wait(seconds)


def run(
    argv: Sequence[str],
    seconds: float,
    *,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes | IO[bytes] = b"",
) -> subprocess.CompletedProcess[bytes]:
    """Run a program to its end, unattended. It may raise `OSError` or `TimeoutExpired`."""
    # Files rather than pipes, which a daemon that the program leaves behind would hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given = stdin if isinstance(stdin, bytes) else None
        source = subprocess.PIPE if isinstance(stdin, bytes) else stdin
        tree = ProcessTree(argv, cwd=cwd, env=env, stdin=source, stdout=output, stderr=errors)
        try:
            tree.communicate(given, seconds)
        except BaseException:
            tree.end()
            raise
        tree.kill()
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(argv, tree.returncode, output.read(), errors.read())
