"""One SFTP session over the system's `ssh`, on which many requests can be under way at once."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paramiko import Message, SFTPClient, SFTPError, SSHException
from paramiko.sftp import CMD_STATUS

from backscroll_scanner.sources import ssh
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.guard import HangGuard
from backscroll_scanner.tether import NO_CONSOLE

_LAST_WORDS_SECONDS = 1
_LOGIN_EXTRA_SECONDS = 1  # a command still answers within ten


class Reply:
    """The answer to a request, once it has come."""

    def __init__(self, session: "SftpSession") -> None:
        self._session = session
        self._answer: tuple[int, Message] | None = None
        self._missing = threading.Lock()  # much cheaper than an Event
        self._missing.acquire()

    def result(self) -> Message:
        """Wait for it. A refusal is an `OSError`, and the end of a file or folder `EOFError`."""
        with self._session.guard, self._missing:
            if self._answer is None:
                raise Unreachable(self._session.ending)
        kind, message = self._answer
        if kind == CMD_STATUS:
            self._session.client._convert_status(message)
        return message

    def abandon(self) -> None:
        self._missing.release()

    def _async_response(self, kind: int, message: Message, _number: int) -> None:
        """Paramiko's name for it."""
        self._answer = kind, message
        self._session.pending.discard(self)
        self._missing.release()


class SftpSession:
    """Paramiko's public calls wait a round trip each, and lose replies if two threads share them.

    So requests go through the asynchronous half of its client, and one thread takes all replies.
    """

    def __init__(self, host: str, on_hang: Callable[[str], None]) -> None:
        self.guard = HangGuard(lambda: on_hang(ssh.explain(host, "it does not answer")))
        self.ending: str | None = None  # why it is over
        self.pending: set[Reply] = set()
        self._sending = threading.Lock()
        self._pipe = _SshPipe(host)
        try:
            with self.guard:
                self.guard.extend(_LOGIN_EXTRA_SECONDS)
                self.client: Any = SFTPClient(self._pipe)  # type: ignore[arg-type]
        except SFTPError:
            self._pipe.finish()
            raise Unreachable(
                f"{host} answered with something other than SFTP. "
                "Make its login scripts print nothing when there is no terminal."
            ) from None
        except (SSHException, EOFError, OSError):
            raise Unreachable(self._pipe.finish()) from None
        self._receiver = threading.Thread(target=self._receive, name="sftp", daemon=True)
        self._receiver.start()

    def ask(self, command: int, *arguments: object) -> Reply:
        reply = Reply(self)
        with self._sending:
            if self.ending:
                reply.abandon()
                return reply
            self.pending.add(reply)
            with suppress(OSError, EOFError, ValueError):  # the receiver sees the end too
                self.client._async_request(reply, command, *arguments)
        return reply

    def close(self) -> None:
        self._pipe.process.kill()
        self._receiver.join()

    def _receive(self) -> None:
        with suppress(SSHException, SFTPError, OSError):
            while True:
                self.client._read_response()
        ending = self._pipe.finish()
        with self._sending:
            self.ending = ending
            while self.pending:
                self.pending.pop().abandon()


class _SshPipe:
    """What paramiko takes for a channel."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `finish`)
        try:
            # Only our own helpers get here, so it is already part of a `ProcessTree`.
            self.process = subprocess.Popen(
                ssh.sftp_command(host),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._complaints,
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},  # jump hosts miss BatchMode
                creationflags=NO_CONSOLE,
            )
        except (OSError, ValueError) as error:
            self._complaints.close()
            raise Unreachable(f"ssh could not be run ({error}). Install OpenSSH.") from error
        assert self.process.stdin
        assert self.process.stdout
        self._requests, self._replies = self.process.stdin, self.process.stdout

    def get_name(self) -> str:
        return "sftp"

    def send(self, data: bytes) -> int:
        return os.write(self._requests.fileno(), data)

    def recv(self, size: int) -> bytes:
        return self._replies.read(size)

    def finish(self) -> str:
        """End ssh, and say what went wrong with it."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_LAST_WORDS_SECONDS)
        self.process.kill()
        with self.process, self._complaints:
            self._complaints.seek(0)
            return ssh.explain(self._host, self._complaints.read().decode(errors="replace"))
