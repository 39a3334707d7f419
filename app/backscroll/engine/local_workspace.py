"""A thread's folder on this machine."""

import asyncio
import os
import stat
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from backscroll.engine import real_paths
from backscroll.engine.processes import Finished, run_program, watched
from backscroll.engine.workspace import FILE_BYTES, OUTPUT_BYTES, Workspace
from backscroll.storage import atomic

_POWERSHELL = (
    "Windows PowerShell 5.1. It has no && or ||: use ; and if ($?) { }. Call programs such as "
    "npm by their .cmd name, since scripts may be blocked. Give -Encoding utf8 to read or write "
    "a text file"
)
# Otherwise output comes in the console's code page, which loses most scripts.
_SPEAK_UTF8 = "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); "


class LocalWorkspace(Workspace):
    """Files are touched on other threads, so that Stop works even on a hung mount."""

    def __init__(self, folder: str, env: Mapping[str, str]) -> None:
        super().__init__(folder, env)
        if sys.platform == "win32":
            self.shell = _POWERSHELL

    async def check(self) -> None:
        if not await asyncio.to_thread(os.path.isdir, self.folder):
            raise self._missing_folder()

    async def run(self, command: str, seconds: float) -> Finished:
        argv, env, stdin = watched(command), self._env, None
        if sys.platform == "win32":
            argv = ("powershell", "-NoProfile", "-NonInteractive", "-c", _SPEAK_UTF8 + command)
            env, stdin = {"PYTHONIOENCODING": "utf-8", **env}, b""
        return await run_program(
            argv, cwd=self.folder, env=env, seconds=seconds, keep=OUTPUT_BYTES, stdin=stdin
        )

    async def resolve(self, path: str) -> PurePath:
        absolute = Path(self.folder, os.path.expanduser(path)).absolute()
        return await asyncio.to_thread(real_paths.resolve, absolute)

    async def read(self, path: PurePath) -> bytes:
        return await asyncio.to_thread(real_paths.read_resolved, Path(path), FILE_BYTES + 1)

    async def write(self, path: PurePath, data: bytes) -> None:
        await asyncio.to_thread(_write, Path(path), data)

    async def _written_since(self, paths: Sequence[str], moment: float) -> list[str]:
        def is_new(path: str) -> bool:
            # A deletion shows in the time of the nearest folder that is left.
            file = Path(self.folder, path)
            left = next(each for each in (file, *file.parents) if os.path.lexists(each))
            return left.lstat().st_mtime >= moment

        return await asyncio.to_thread(lambda: list(filter(is_new, paths)))


def _write(path: Path, data: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return
    mode = stat.S_IMODE(path.stat().st_mode)
    with atomic.replacing(path) as file:
        file.write(data)
    path.chmod(mode)
