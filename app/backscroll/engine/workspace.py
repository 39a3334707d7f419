"""Where a thread's tools act: a folder on this machine, or on a host over ssh."""

import asyncio
import os
import posixpath
import stat
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backscroll.engine.processes import Finished, run_program, watched
from backscroll.errors import UserError
from backscroll.git.guarded import Git
from backscroll.git.worktrees import branch_in
from backscroll.storage import atomic
from backscroll.system import shell
from backscroll.system.machine import Machine
from backscroll.text import encodable
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Command

FILE_BYTES = 16 * MIB
OUTPUT_BYTES = 30_000

_ERRAND_SECONDS = 60
_CHANGED_FILES = 500
_MISSING = 44  # the status by which a script says that there is no such file
_SSH_FAILED = 255


class Checkout(Struct, frozen=True):
    branch: str | None = None
    commit: str | None = None


class Workspace(ABC):
    """Trouble with a file is an `OSError`, and trouble with the host a `UserError`."""

    def __init__(self, folder: str, env: Mapping[str, str], host: str | None = None) -> None:
        self.folder = folder
        self._git = Git(Machine(host), folder)
        self._env = env
        self._real_folder: PurePath | None = None

    def __str__(self) -> str:
        return self.folder

    @abstractmethod
    async def check(self) -> None:
        """Raise a `UserError` unless the folder is there."""

    @abstractmethod
    async def run(self, command: str, seconds: float) -> Finished: ...

    @abstractmethod
    async def resolve(self, path: str) -> PurePath:
        """Give the absolute path, with every link followed."""

    @abstractmethod
    async def read(self, path: PurePath) -> bytes:
        """Give a regular file's bytes: one more than `FILE_BYTES` at most."""

    @abstractmethod
    async def write(self, path: PurePath, data: bytes) -> None: ...

    @abstractmethod
    async def _written_since(self, paths: Sequence[str], moment: float) -> list[str]: ...

    async def holds(self, resolved: PurePath) -> bool:
        self._real_folder = self._real_folder or await self.resolve(".")
        return resolved.is_relative_to(self._real_folder)

    async def checkout(self) -> Checkout | None:
        """Give None if git cannot say."""
        with suppress(UserError):
            branch, head = await asyncio.gather(
                asyncio.to_thread(branch_in, self._git.machine, self.folder),
                asyncio.to_thread(self._git.run, "rev-parse", "-q", "--verify", "HEAD"),
            )
            if branch is not None:
                return Checkout(branch or None, head.stdout.strip() or None)
        return None

    async def changed_since(self, moment: float) -> list[str]:
        """Name the files that git sees as changed or new, and that were written since then."""
        question = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
        listed = (await asyncio.to_thread(self._git.run, *question)).stdout
        paths = list(dict.fromkeys(listed.split("\0")[:-1]))[:_CHANGED_FILES]
        written = await self._written_since(paths, moment) if paths else []
        return [encodable(path) for path in written]

    def _missing_folder(self) -> UserError:
        return UserError(f"The folder {self} is missing. Choose another with --cwd.")


class LocalWorkspace(Workspace):
    """Files are touched on other threads, so that Stop works even on a hung mount."""

    async def check(self) -> None:
        if not await asyncio.to_thread(os.path.isdir, self.folder):
            raise self._missing_folder()

    async def run(self, command: str, seconds: float) -> Finished:
        on_windows = sys.platform == "win32"
        argv = ("powershell", "-NonInteractive", "-c", command) if on_windows else watched(command)
        return await run_program(
            argv, cwd=self.folder, env=self._env, seconds=seconds, keep=OUTPUT_BYTES
        )

    async def resolve(self, path: str) -> PurePath:
        absolute = os.path.join(self.folder, os.path.expanduser(path))
        return PurePath(await asyncio.to_thread(os.path.realpath, absolute))

    async def read(self, path: PurePath) -> bytes:
        return await asyncio.to_thread(_read, Path(path))

    async def write(self, path: PurePath, data: bytes) -> None:
        await asyncio.to_thread(_write, Path(path), data)

    async def _written_since(self, paths: Sequence[str], moment: float) -> list[str]:
        def is_new(path: str) -> bool:
            # A deletion shows in the time of the nearest folder that is left.
            file = Path(self.folder, path)
            left = next(each for each in (file, *file.parents) if os.path.lexists(each))
            return left.lstat().st_mtime >= moment

        return await asyncio.to_thread(lambda: list(filter(is_new, paths)))


class SshWorkspace(Workspace):
    _RESOLVE = """
        p=$1 rest=
        case $p in "~" | "~/"*) p=$HOME${p#"~"};; /*) ;; *) p=./$p;; esac
        until [ -e "$p" ]; do rest=/$(basename "$p")$rest p=$(dirname "$p"); done
        p=$(readlink -f "$p") && printf %s "${p%/}$rest"
    """
    _READ = f"""
        [ -e "$1" ] || exit {_MISSING}
        [ -f "$1" ] || {{ echo "Not a regular file" >&2; exit 1; }}
        head -c {FILE_BYTES + 1} "$1"
    """
    # The size shows whether a dropped connection cut the text short.
    _WRITE = """
        draft=$1.backscroll-$$
        trap 'rm -f "$draft"' EXIT
        mkdir -p "$(dirname "$1")" && { [ ! -e "$1" ] || cp -p "$1" "$draft"; } &&
        cat >"$draft" && [ $(wc -c <"$draft") -eq "$2" ] && mv -f "$draft" "$1"
    """
    _WRITTEN_WITHIN = """
        since=$(($(date +%s) - $1)); shift
        for p; do
            [ -e "./$p" ] && [ "$(date -r "./$p" +%s)" -ge $since ] && printf '%s\\0' "$p"
        done; :
    """

    def __init__(self, host: str, folder: str, env: Mapping[str, str]) -> None:
        super().__init__(folder, env, host)
        self._host = host

    def __str__(self) -> str:
        return f"{self._host}:{self.folder}"

    async def check(self) -> None:
        if (await self._errand(("true",), _ERRAND_SECONDS)).status != 0:
            raise self._missing_folder()

    async def run(self, command: str, seconds: float) -> Finished:
        finished = await self._ssh(watched(command), seconds, OUTPUT_BYTES)
        # Unless ssh itself failed, all that it says is a banner or a warning.
        return finished if finished.status == _SSH_FAILED else replace(finished, errors="")

    async def resolve(self, path: str) -> PurePath:
        found = os.fsdecode(await self._script(self._RESOLVE, path)) or "/"
        if ".." in found.split("/"):  # past a missing folder, where it could skip a link
            raise FileNotFoundError(f"No such folder: {posixpath.dirname(path)}")
        return PurePosixPath(found)

    async def read(self, path: PurePath) -> bytes:
        return await self._script(self._READ, str(path))

    async def write(self, path: PurePath, data: bytes) -> None:
        await self._script(self._WRITE, str(path), str(len(data)), stdin=data)

    async def _written_since(self, paths: Sequence[str], moment: float) -> list[str]:
        seconds = str(int(time.time() - moment) + 1)  # the host's clock may differ from ours
        found = await self._script(self._WRITTEN_WITHIN, seconds, *paths)
        return found.decode(errors="replace").split("\0")[:-1]

    async def _script(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        argv = ("/bin/sh", "-c", script, "sh", *arguments)
        finished = await self._errand(argv, _ERRAND_SECONDS, stdin)
        if finished.status == _MISSING:
            raise FileNotFoundError(f"No such file on {self._host}: {arguments[0]}")
        if finished.status != 0:
            raise OSError(finished.errors.strip() or f"It failed on {self._host}")
        return finished.head + finished.tail

    async def _errand(self, argv: Sequence[str], seconds: float, stdin: bytes = b"") -> Finished:
        finished = await self._ssh(argv, seconds, 2 * (FILE_BYTES + 1), stdin)
        if finished.ended_for or finished.status == _SSH_FAILED:
            cause = finished.errors.strip() or "the connection timed out"
            raise UserError(f"The host {self._host} cannot be reached: {cause}")
        return finished

    async def _ssh(
        self, argv: Sequence[str], seconds: float, keep: int, stdin: bytes | None = None
    ) -> Finished:
        ssh = shell.over_ssh(self._host, Command(tuple(argv), cwd=self.folder))
        return await run_program(
            ssh, cwd=None, env=self._env, seconds=seconds, keep=keep, stdin=stdin
        )


def _read(path: Path) -> bytes:
    if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe could block for ever
        raise OSError(f"Not a regular file: {path}")
    with path.open("rb") as file:
        return file.read(FILE_BYTES + 1)


def _write(path: Path, data: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return
    mode = stat.S_IMODE(path.stat().st_mode)
    with atomic.replacing(path) as file:
        file.write(data)
    path.chmod(mode)
