"""Asks short questions of the machine that a thread belongs to: this one, or a host over ssh."""

import os
import subprocess

from msgspec import Struct

from backscroll.errors import UserError
from backscroll.system import shell
from backscroll_scanner.model import Command, Thread
from backscroll_scanner.sources import ssh, wsl
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.wsl_names import distro_of

_SECONDS = 8
SSH_FAILED = 255
_NOT_FOUND = 127


class NoAnswer(UserError):
    """The host cannot be reached, or a command on it did not end in time."""


class LoginRefused(NoAnswer):
    """The host is up, but wants something that only a person at a terminal can give."""


class Machine(Struct, frozen=True):
    """Every method blocks, and may raise `NoAnswer`."""

    host: str | None = None

    @property
    def name(self) -> str:
        return self.host or "this machine"

    @property
    def client(self) -> str:
        """The program here that reaches a host."""
        return wsl.PROGRAM if distro_of(self.host) else "ssh"

    def run(self, command: Command, seconds: float = _SECONDS) -> subprocess.CompletedProcess[str]:
        here = Command(tuple(shell.over_ssh(self.host, command))) if self.host else command
        try:
            if distro := distro_of(self.host):
                wsl.require_running(distro)
            result = shell.capture(here, seconds)
        except Unreachable as error:
            raise NoAnswer(f"{self.name} is offline: {error}") from error
        except subprocess.TimeoutExpired as error:
            raise NoAnswer(f"No answer came from {self.name} in {seconds:g} seconds.") from error
        except OSError as error:
            return subprocess.CompletedProcess(here.argv, _NOT_FOUND, "", str(error))
        if self.host and result.returncode == SSH_FAILED:
            raise ssh_failure(self.host, result.stderr)
        return result

    def lacks_folder(self, folder: str) -> bool:
        if not self.host:
            return not os.path.isdir(folder)
        return self._fails('test -d "$0"', folder)

    def lacks_program(self, name: str) -> bool:
        if not self.host:
            return shell.find_program(name) is None
        return self._fails(shell.finding(name))

    def _fails(self, step: str, *arguments: str) -> bool:
        script = f"{step} || echo lacking"
        return self.run(Command(("sh", "-c", script, *arguments))).stdout.endswith("lacking\n")


def workplace(thread: Thread) -> Machine:
    """Give the machine that has the thread's folder. The engine's file may be on another."""
    return Machine(thread.work_host or thread.host)


def ssh_failure(host: str, complaints: str) -> NoAnswer:
    """Explain what ssh printed before it gave up."""
    kind = LoginRefused if ssh.wants_a_person(complaints) else NoAnswer
    return kind(f"{host} is offline: {ssh.explain(host, complaints)}")
