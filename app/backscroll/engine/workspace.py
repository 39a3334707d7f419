"""Where a thread's tools act: a folder on this machine, or on a host over ssh."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

from msgspec import Struct

from backscroll.engine.processes import Finished
from backscroll.errors import UserError
from backscroll.git.guarded import Git
from backscroll.git.worktrees import branch_in
from backscroll.system.machine import Machine
from backscroll.text import encodable
from backscroll_scanner.limits import MIB

FILE_BYTES = 16 * MIB
OUTPUT_BYTES = 30_000

_CHANGED_FILES = 500


class Checkout(Struct, frozen=True):
    branch: str | None = None
    commit: str | None = None


class Workspace(ABC):
    """Trouble with a file is an `OSError`, and trouble with the host a `UserError`."""

    shell = "bash (or sh, where there is no bash)"  # as the model is told

    def __init__(self, folder: str, env: Mapping[str, str], host: str | None = None) -> None:
        self.folder = folder
        self._git = Git(Machine(host), folder)
        self._env = env
        self._folder_and_home: tuple[PurePath, PurePath] | None = None

    def __str__(self) -> str:
        return self.folder

    @abstractmethod
    async def check(self) -> None:
        """Raise a `UserError` unless the folder is there."""

    @abstractmethod
    async def run(self, command: str, seconds: float) -> Finished: ...

    @abstractmethod
    async def resolve(self, path: str) -> PurePath:
        """Give the absolute path with every link followed, or refuse one that leads nowhere."""

    @abstractmethod
    async def read(self, path: PurePath) -> bytes:
        """Give the bytes of the regular file that `resolve` named, and of no other.

        Of a large file, give one more than `FILE_BYTES`.
        """

    @abstractmethod
    async def write(self, path: PurePath, data: bytes) -> None: ...

    @abstractmethod
    async def _written_since(self, paths: Sequence[str], moment: float) -> list[str]: ...

    async def in_project(self, resolved: PurePath) -> bool:
        """Say whether the model may read this path without asking."""
        if self._folder_and_home is None:
            self._folder_and_home = await asyncio.gather(self.resolve("."), self.resolve("~"))
        folder, home = self._folder_and_home
        return resolved.is_relative_to(folder) and _is_project(folder, home)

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


def _is_project(folder: PurePath, home: PurePath) -> bool:
    """The home, the folders above it and those such as `~/.ssh` hold keys, and not one's work."""
    # On macOS, a path keeps the case that it was spelled in.
    folder, home = (type(path)(str(path).casefold()) for path in (folder, home))
    is_root = folder == folder.parent
    holds_settings = folder.parent == home and folder.name.startswith(".")
    return not (is_root or home.is_relative_to(folder) or holds_settings)
