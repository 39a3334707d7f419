"""The only way to a history's bytes."""

import os
import stat
from typing import BinaryIO, Protocol

from msgspec import Struct

ACTIVE_SECONDS = 3600  # a file written to this lately is likely to be again


class FileInfo(Struct, frozen=True, array_like=True, gc=False):
    path: str
    size: int = 0
    mtime: float = 0.0
    is_folder: bool = False

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


class Unreachable(Exception):
    """The whole source cannot be reached, so a missing file proves nothing."""


class Files(Protocol):
    """Read-only access to a file system, from any thread. Paths use forward slashes.

    Trouble with one file is an `OSError`; trouble with the source is `Unreachable`.
    """

    @property
    def is_local(self) -> bool:
        """Whether paths can be watched, and handed to SQLite."""

    def check(self) -> None:
        """Raise `Unreachable` unless what is absent now is really gone."""

    def resolve(self, path: str) -> str:
        """Give the name that the files' own machine has for a path."""

    def list(self, folder: str) -> list[FileInfo]:
        """Give the folders and regular files in a folder."""

    def stat(self, path: str) -> FileInfo:
        """Describe a file as it is now, past any cache."""

    def open(self, path: str) -> BinaryIO:
        """It is unbuffered, so a read may give less than was asked for."""


class LocalFiles:
    @property
    def is_local(self) -> bool:
        return True

    def check(self) -> None:
        pass

    def resolve(self, path: str) -> str:
        return slashed(os.path.realpath(path))

    def list(self, folder: str) -> list[FileInfo]:
        found = []
        with os.scandir(folder) as children:
            for child in children:
                try:
                    status = child.stat()
                except OSError as error:
                    if isinstance(error, FileNotFoundError) or child.is_symlink():
                        continue  # just deleted, or a link that leads nowhere
                    raise
                # Opening a pipe or a device could block for ever.
                if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
                    found.append(describe(f"{folder.rstrip('/')}/{child.name}", status))
        return found

    def stat(self, path: str) -> FileInfo:
        return describe(path, os.stat(path))

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb", buffering=0)


def describe(path: str, status: os.stat_result) -> FileInfo:
    if stat.S_ISDIR(status.st_mode):
        return FileInfo(path, mtime=status.st_mtime, is_folder=True)
    return FileInfo(path, status.st_size, status.st_mtime)


def slashed(path: str | os.PathLike[str]) -> str:
    return os.fspath(path).replace(os.sep, "/")
