"""The only way to a history's bytes."""

import os
import stat
from collections.abc import Sequence
from typing import BinaryIO, Protocol, TypeAlias

from msgspec import Struct

from backscroll_scanner.sources.regular import NotRegular, open_regular, require_regular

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


Listing: TypeAlias = Sequence[FileInfo | NotRegular]


class Unreachable(Exception):
    """The whole source cannot be reached, so a missing file proves nothing."""


class Files(Protocol):
    """Read-only access to a file system, from any thread. Paths use forward slashes.

    Trouble with one file is an `OSError`; trouble with the source is `Unreachable`.
    For a pipe, socket or device, `stat` and `open` raise `NotRegular`.
    """

    @property
    def is_local(self) -> bool:
        """Whether paths can be watched, and handed to SQLite."""

    def check(self) -> None:
        """Raise `Unreachable` unless what is absent now is really gone."""

    def resolve(self, path: str) -> str:
        """Give the name that the files' own machine has for a path."""

    def list(self, folder: str) -> Listing:
        """Give a folder's files and folders, and a `NotRegular` for whatever else it holds."""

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

    def list(self, folder: str) -> Listing:
        found: list[FileInfo | NotRegular] = []
        for name in os.listdir(folder):
            path = f"{folder.rstrip('/')}/{name}"
            try:
                # Not the folder's own record, which on Windows lags while the file is open.
                found.append(self.stat(path))
            except NotRegular as other:
                found.append(other)
            except OSError as error:
                # Else it was just deleted, or is a link that leads nowhere.
                if not (isinstance(error, FileNotFoundError) or os.path.islink(path)):
                    raise
        return found

    def stat(self, path: str) -> FileInfo:
        return describe(path, os.stat(path))

    def open(self, path: str) -> BinaryIO:
        return open_regular(path)


def describe(path: str, status: os.stat_result) -> FileInfo:
    require_regular(path, status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        return FileInfo(path, mtime=status.st_mtime, is_folder=True)
    return FileInfo(path, status.st_size, status.st_mtime)


def slashed(path: str | os.PathLike[str]) -> str:
    return os.fspath(path).replace(os.sep, "/")
