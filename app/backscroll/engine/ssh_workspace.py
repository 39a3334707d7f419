"""A thread's folder on a host, reached by short `sh` scripts over ssh."""

import os
import posixpath
import time
from collections.abc import Mapping, Sequence
from pathlib import PurePath, PurePosixPath

from msgspec.structs import replace

from backscroll.engine.processes import Finished, run_program, watched
from backscroll.engine.workspace import FILE_BYTES, OUTPUT_BYTES, Workspace
from backscroll.errors import UserError
from backscroll.system import shell
from backscroll.system.machine import SSH_FAILED
from backscroll_scanner.model import Command

_ERRAND_SECONDS = 60
_MISSING = 44  # the status by which a script says that there is no such file


class SshWorkspace(Workspace):
    # The dot keeps the shell from dropping the line breaks that a name may end with.
    _RESOLVE = """
        p=$1 rest=
        case $p in "~" | "~/"*) p=$HOME${p#"~"};; /*) ;; *) p=./$p;; esac
        until [ -e "$p/" ] || [ -e "$p" ] || [ -L "$p" ]; do
            case $p in */*) rest=/${p##*/}$rest p=${p%/*};; *) exit 1;; esac
        done
        [ -e "${p:-/}" ] || { echo "A link leads nowhere: $p" >&2; exit 1; }
        p=$(readlink -f "${p:-/}" && echo .) && p=${p%?.} && printf %s "${p%/}$rest"
    """
    # Linux can say which file is really open. Elsewhere the path is followed once more.
    _READ = f"""
        [ -e "$1" ] || exit {_MISSING}
        [ -f "$1" ] || {{ echo "Not a regular file" >&2; exit 1; }}
        exec <"$1"
        p=$({{ readlink /proc/$$/fd/0 2>/dev/null || readlink -f "$1"; }} && echo .)
        [ "${{p%?.}}" = "$1" ] || {{ echo "The path has changed meanwhile" >&2; exit 1; }}
        head -c {FILE_BYTES + 1}
    """
    # The size shows whether a dropped connection cut the text short.
    _WRITE = """
        draft=$1.backscroll-$$
        [ ! -e "$draft" ] && [ ! -L "$draft" ] || exit 1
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
        return finished if finished.status == SSH_FAILED else replace(finished, errors="")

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
        if finished.ended_for or finished.status == SSH_FAILED:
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
