"""Reads another program's SQLite database so that nothing beside it changes."""

import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from os.path import lexists
from pathlib import Path, PurePath
from urllib.parse import quote

from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.sources.files import FileInfo, Files
from backscroll_scanner.sources.regular import NotRegular

_BUSY_SECONDS = 2.0
_COMMIT_SECONDS = 10
_LARGE_BYTES = 64 << 20
_COPY_TRIES = 3
_COPY_PREFIX = "backscroll-copy-"
_ABANDONED_SECONDS = 3600

Signature = tuple[FileInfo | None, ...]


class Databases:
    """Keeps private copies only until `release`, since a database may hold secrets."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._copies: dict[str, _Copy] = {}
        self._lock = threading.RLock()

    @contextmanager
    def open(self, path: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection(path) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = decoded
                connection.execute("BEGIN")  # one consistent view
                try:
                    yield connection
                finally:
                    connection.rollback()
        except sqlite3.Error as error:
            busy = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCK"))
            raise (Busy if busy else Unreadable)(f"SQLite says: {error}", path) from error
        except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
            raise Unreadable("its schema is damaged", path) from error

    def release(self) -> None:
        with self._lock:
            while self._copies:
                self._copies.popitem()[1].close()

    @contextmanager
    def _connection(self, path: str) -> Iterator[sqlite3.Connection]:
        signature = self._signature(path)
        _, wal, journal = signature
        is_local = self._files.is_local and not _is_on_a_share(path)
        # SQLite would open whatever stands in a journal's place, and a pipe would block it.
        if is_local and wal and self._stat(f"{path}-shm") and not lexists(f"{path}-journal"):
            with closing(_connect(path, "mode=ro&readonly_shm=1")) as connection:
                yield connection
        elif is_local and not wal and not journal:
            # Even `mode=ro` would leave a -wal and a -shm behind. This takes no locks at all.
            try:
                with closing(_connect(path, "immutable=1")) as connection:
                    yield connection
            finally:
                if self._signature(path) != signature:
                    raise Busy("the database changed while it was read", path)
        elif is_local and _is_amid_a_commit(signature):
            raise Busy("the database is being written", path)
        else:
            yield self._copy(path, signature).connection

    def _copy(self, path: str, signature: Signature) -> "_Copy":
        if copy := self._copies.get(path):
            # Across a network, one copy serves a whole pass.
            if copy.signature == signature or not self._files.is_local:
                return copy
            self._copies.pop(path).close()
        for _ in range(_COPY_TRIES):
            copy = _Copy(self._files, signature)
            if (signature := self._signature(path)) == copy.signature:
                self._copies[path] = copy
                return copy
            copy.close()
        raise Busy("the database kept changing while it was copied", path)

    def _signature(self, path: str) -> Signature:
        return self._files.stat(path), self._stat(f"{path}-wal"), self._stat(f"{path}-journal")

    def _stat(self, path: str) -> FileInfo | None:
        try:
            return self._files.stat(path)
        except (FileNotFoundError, NotRegular):
            return None


class _Copy:
    def __init__(self, files: Files, signature: Signature) -> None:
        _remove_abandoned_copies()
        self.signature = signature
        self._folder = tempfile.mkdtemp(prefix=_COPY_PREFIX)
        try:
            for file, suffix in zip(signature, ("", "-wal", "-journal"), strict=True):
                if file:
                    target = Path(self._folder, f"copy{suffix}")
                    with files.open(file.path) as original, target.open("wb") as copy:
                        shutil.copyfileobj(original, copy, 1 << 20)
            self.connection = self._open(f"{self._folder}/copy")
        finally:
            # Where open files can be unlinked, not even a kill leaves the copy behind.
            shutil.rmtree(self._folder, ignore_errors=True)

    @staticmethod
    def _open(path: str) -> sqlite3.Connection:
        connection = _connect(path, "mode=rw")
        try:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except BaseException:
            connection.close()
            raise
        return connection

    def close(self) -> None:
        self.connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _connect(path: str, options: str) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{file_uri(Path(path).absolute())}?{options}",
        uri=True,
        timeout=_BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def _is_amid_a_commit(signature: Signature) -> bool:
    """Waiting for its end is cheaper than copying a large database."""
    main, _, journal = signature
    is_large = main is not None and main.size > _LARGE_BYTES
    return is_large and journal is not None and abs(time.time() - journal.mtime) < _COMMIT_SECONDS


def _is_on_a_share(path: str) -> bool:
    """A WAL's shared memory does not reach across a UNC path, not even to a WSL distro."""
    return path.startswith("//")


def file_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a UNC path keeps its server in the path part."""
    name = path.as_posix()
    return f"file://{quote(os.fsencode(name if name.startswith('/') else f'/{name}'), safe='/:')}"


def _remove_abandoned_copies() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_COPY_PREFIX}*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def size_of(connection: sqlite3.Connection) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(connection.execute(query).fetchone()[0])


def columns_of(connection: sqlite3.Connection, table: str) -> set[str]:
    """Columns vary between versions of an agent. A missing table has none."""
    return {row[0] for row in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
