"""An agent's folder, as its reader sees it."""

import io
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, TypeVar, cast

import msgspec
from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.model import Origin, Problem
from backscroll_scanner.reader_kit.database import Databases
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.values import BadJson, parse
from backscroll_scanner.sources.files import FileInfo, slashed
from backscroll_scanner.sources.tree import Tree, cause_of

T = TypeVar("T")

_REMOTE_DATABASE_SECONDS = 30
_COMMIT_SECONDS = 0.5


class Memo(Struct, array_like=True):
    """What was worked out from some files, and stays true while they do not change."""

    stamp: bytes
    value: bytes
    time: float
    problem: Problem | None = None


class Root:
    """Paths that it takes are relative to the folder, or absolute; those it gives are absolute."""

    def __init__(
        self, tree: Tree, path: str, origin: Origin, env: Mapping[str, str], home: str = ""
    ) -> None:
        self.path = path
        self.origin = origin
        self.home = home or path  # the top of its source, where its agent may have other roots
        self.env = env  # empty unless this is the user's own home
        self.memos: dict[str, Memo] = {}
        self.used_memos: set[str] = set()
        self.unread: dict[str, int] = {}  # of the latest survey
        self.held_open: list[str] = []  # files that a survey finds a live agent may write to
        self.is_behind = False  # a memo could not be renewed, so the survey is worth repeating
        self._decoded: dict[str, tuple[bytes, Any]] = {}
        self._tree = tree
        self._databases = Databases(tree.files)

    @property
    def is_local(self) -> bool:
        return self._tree.files.is_local

    def is_also_at(self, path: str) -> bool:
        return path == self.path or self._tree.files.resolve(path) == self.origin.path

    def absolute(self, path: str) -> str:
        if path.startswith("/") or os.path.isabs(path):
            return slashed(path)
        return f"{self.path}/{path}" if path else self.path

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.path}/")

    # Looking around: for `survey` only, since what is asked here gets watched.

    def walk(self, folder: str, depth: int) -> Iterator[FileInfo]:
        """Yield the files of a tree, which costs one watch. Depth 1 is the folder's own."""
        return self._tree.walk(self.absolute(folder), depth)

    def walk_through(self, folder: str, *names: str) -> Iterator[FileInfo]:
        """As `walk`, but enter only the named folder of each level; `*` is any."""
        return self._tree.walk(self.absolute(folder), len(names) + 1, names)

    def list(self, folder: str = "") -> Iterator[FileInfo]:
        """Yield one folder's files and folders. Outside a walked tree, each costs a watch."""
        return self._tree.list(self.absolute(folder))

    def stat(self, path: str) -> FileInfo | None:
        return self._tree.stat(self.absolute(path))

    def note_unread(self, kind: str, count: int = 1) -> None:
        """Tell `doctor` of a table or store that this reader does not know. Say it each survey."""
        self.unread[kind] = self.unread.get(kind, 0) + count

    def memo(
        self, paths: Iterable[str], kind: type[T], compute: Callable[[], T], *, name: str = ""
    ) -> T | None:
        """Compute something from files, again only once they change. It is kept in the index.

        If they cannot be read, the last good value stands (None if there is none), and
        `doctor` says why. `name` tells several memos of the same files apart.
        """
        return self._memo([self.absolute(path) for path in paths], kind, compute, name, 0)

    def database_memo(
        self, path: str, kind: type[T], compute: Callable[[sqlite3.Connection], T]
    ) -> T | None:
        """As `memo`, for a SQLite database and its WAL."""
        path = self.absolute(path)

        def query() -> T:
            with self.database(path) as connection:
                return compute(connection)

        is_fresh = abs(time.time() - self.database_mtime(path)) < _COMMIT_SECONDS
        pause = 0 if self.is_local else _REMOTE_DATABASE_SECONDS
        value = self._memo([path, f"{path}-wal"], kind, query, "", pause)
        if self.is_local and is_fresh and (memo := self.memos.get(self._key(path, ""))):
            # A commit shows only some time after its last write to a file, so look once more.
            memo.stamp, self.is_behind = b"", True
        return value

    def last_memo(self, path: str, kind: type[T]) -> T | None:
        """Give a memo as it stands, so that renewing it can spare what has not changed."""
        key = self._key(self.absolute(path), "")
        return self._value(key, self.memos[key], kind) if key in self.memos else None

    def database_mtime(self, path: str) -> float:
        """When a database was last written. No row is newer, whatever clock stamped it."""
        files = (self.stat(path), self.stat(f"{path}-wal"))
        return max((file.mtime for file in files if file), default=0.0)

    # Reading

    def open(self, path: str) -> BinaryIO:
        """Open a file. A `.zst` file reads as its unpacked bytes."""
        path = self.absolute(path)
        stream = self._tree.files.open(path)
        if path.endswith(".zst"):
            from backscroll_scanner.reader_kit.unpack import Unpacked

            stream = cast(BinaryIO, Unpacked(stream, path))
        return cast(BinaryIO, io.BufferedReader(cast(io.RawIOBase, stream), 1 << 16))

    def read(self, path: str) -> bytes:
        blocks, size = [], 0
        with self.open(path) as stream:
            while block := stream.read(limits.MIB):
                blocks.append(block)
                if (size := size + len(block)) > limits.DOCUMENT_BYTES:
                    limit = limits.DOCUMENT_BYTES // limits.MIB
                    raise Unreadable(f"larger than the limit of {limit} MiB", self.absolute(path))
        return b"".join(blocks)

    def document(self, path: str) -> Any:
        """Parse a whole JSON file."""
        try:
            return parse(self.read(path))
        except BadJson as error:
            raise Unreadable(str(error), self.absolute(path)) from None

    def database(self, path: str) -> AbstractContextManager[sqlite3.Connection]:
        """Open a database for a short read. Rows are `sqlite3.Row`."""
        return self._databases.open(self.absolute(path))

    def release(self) -> None:
        """Drop private copies. Call it when a scan's work is done."""
        self._databases.release()

    def _memo(
        self, paths: Sequence[str], kind: type[T], compute: Callable[[], T], name: str, pause: float
    ) -> T | None:
        infos = [self._tree.stat(path) for path in paths]
        if not any(infos):
            return None
        key = self._key(paths[0], name)
        self.used_memos.add(key)
        stamp = msgspec.msgpack.encode([info and (info.size, info.mtime) for info in infos])
        memo = self.memos.get(key) or Memo(b"", b"", 0)
        if memo.stamp != stamp:
            if 0 <= time.time() - memo.time < pause:
                self.is_behind = True
            else:
                memo = self.memos[key] = self._renewed(memo, stamp, compute, paths[0])
        return self._value(key, memo, kind)

    def _value(self, key: str, memo: Memo, kind: type[T]) -> T | None:
        if not memo.value:
            return None
        if self._decoded.get(key, (None,))[0] is not memo.value:
            self._decoded[key] = memo.value, msgspec.msgpack.decode(memo.value, type=kind)
        return cast(T, self._decoded[key][1])

    def _key(self, path: str, name: str) -> str:
        return f"{self.relative(path)}\0{name}"

    def _renewed(self, memo: Memo, stamp: bytes, compute: Callable[[], T], path: str) -> Memo:
        try:
            return Memo(stamp, msgspec.msgpack.encode(compute()), time.time())
        except Busy as error:
            self.is_behind = True
            return Memo(b"", memo.value, time.time(), Problem(path, str(error)))
        except Unreadable as error:
            return Memo(stamp, memo.value, time.time(), Problem(error.file or path, str(error)))
        except OSError as error:
            return Memo(b"", memo.value, time.time(), Problem(path, cause_of(error)))


def file_tag(path: str) -> int:
    """Name one of a thread's files in a way that survives moving and compressing it."""
    return zlib.crc32(path.rpartition("/")[2].removesuffix(".zst").encode())
