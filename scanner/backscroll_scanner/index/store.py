"""The index's database: its schema, its transactions, and what to do when it is damaged."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw
import msgspec
import zstandard

from backscroll_scanner.index import words
from backscroll_scanner.index.connection import BUSY_SECONDS, Connection, connect, is_damage

# Raise it with any change to the schema, to a stored struct or to the signatures.
# It is in the file's name, so two releases never write to one file.
VERSION = 9

_SCHEMA = """
CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY, state BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS roots (
    id INTEGER PRIMARY KEY AUTOINCREMENT, identity BLOB NOT NULL UNIQUE, problems BLOB,
    unread BLOB);
CREATE TABLE IF NOT EXISTS memos (root INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS threads (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root INTEGER NOT NULL, name TEXT NOT NULL,
    revision INTEGER NOT NULL, stamp BLOB, summary BLOB, problems BLOB, UNIQUE (root, name));
CREATE INDEX IF NOT EXISTS threads_by_revision ON threads (revision);
CREATE TABLE IF NOT EXISTS cursors (
    thread INTEGER PRIMARY KEY, revision INTEGER NOT NULL, recipe TEXT NOT NULL,
    entry BLOB NOT NULL, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS outlines (thread INTEGER PRIMARY KEY, marks BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, thread INTEGER NOT NULL, first INTEGER NOT NULL,
    count INTEGER NOT NULL, weight INTEGER NOT NULL, plain INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS chunks_by_position ON chunks (thread, first);
CREATE TABLE IF NOT EXISTS unsealed (
    id INTEGER PRIMARY KEY, thread INTEGER NOT NULL, chunk INTEGER NOT NULL, bits BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS unsealed_by_chunk ON unsealed (chunk);
CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY AUTOINCREMENT, owners BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS bands (id INTEGER PRIMARY KEY, bits BLOB NOT NULL);
"""


class IndexTrouble(Exception):
    """The machine's doing, such as a full disk. The message is for the user."""


class IndexDamaged(IndexTrouble):
    """The index has been thrown away, and the next scan builds it again."""


class Store:
    """Lends connections to any thread."""

    def __init__(self, folder: Path, on_lost: Callable[[], None] = lambda: None) -> None:
        self._on_lost = on_lost
        self.path = folder / f"index-{VERSION}.sqlite"
        self.generation = 0  # grows when the file is replaced, which voids all row numbers
        self._idle: list[Connection] = []
        self._identity: int | None = None
        self._lock = threading.RLock()
        self._write_lock = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Give one consistent view."""
        with self._borrowed() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._write_lock, self._borrowed() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def shrink(self) -> bool:
        """Give freed pages back, and empty the log, in which deleted text would linger.

        Return False if a reader was in the way.
        """
        with self._write_lock, self._borrowed() as db:
            db.execute("PRAGMA incremental_vacuum").fetchall()
            db.set_busy_timeout(200)
            try:
                db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            except apsw.BusyError:
                return False
            finally:
                db.set_busy_timeout(BUSY_SECONDS * 1000)
        return True

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        db, generation = None, self.generation
        try:
            with self._lock:
                self._notice_replacement()
                generation = self.generation
                db = self._idle.pop() if self._idle else self._connect()
            yield db
        except (apsw.Error, zstandard.ZstdError, msgspec.DecodeError) as error:
            if isinstance(error, apsw.BindingsError | apsw.ConstraintError | apsw.MisuseError):
                raise
            raise self._explained(error, generation) from error
        finally:
            if db is not None:
                self._give_back(db, generation)

    def _give_back(self, db: Connection, generation: int) -> None:
        with suppress(apsw.Error):
            if db.in_transaction:
                db.execute("ROLLBACK")
        with self._lock:
            if generation == self.generation:
                self._idle.append(db)
            else:
                db.close()

    def _explained(self, error: Exception, generation: int) -> IndexTrouble:
        if not isinstance(error, apsw.Error) or is_damage(error):
            with self._lock:
                if generation == self.generation:
                    self._forget_file()
                    self._remove_files()
            return IndexDamaged("The index was damaged, and is being built again.")
        if isinstance(error, apsw.FullError):
            return IndexTrouble(f"The disk that holds {self.path} is full. Free some space.")
        hint = " Is the disk full?" if isinstance(error, apsw.IOError) else ""
        return IndexTrouble(f"The index {self.path} cannot be used: {error}.{hint}")

    def _notice_replacement(self) -> None:
        """Another process may have rebuilt the index, or the user emptied the cache folder."""
        if self._identity is not None:
            with suppress(OSError):
                if self.path.stat().st_ino == self._identity:
                    return
            self._forget_file()

    def _forget_file(self) -> None:
        self.close()
        self.generation += 1
        self._identity = None
        self._on_lost()

    def _remove_files(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(f"{self.path}{suffix}")

    def _connect(self) -> Connection:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # They outlast a database that was deleted while in use, and would spoil a new one.
            leftovers = list(self.path.parent.glob(f"{self.path.name}-*"))
            for older in range(1, VERSION):  # they would hold deleted text for ever
                leftovers += self.path.parent.glob(f"index-{older}.sqlite*")
            # Closing any descriptor of a database drops this process's locks on it.
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
                for leftover in leftovers:
                    with suppress(FileNotFoundError, PermissionError):  # in use, on Windows
                        leftover.unlink()
            self._identity = self.path.stat().st_ino
        except OSError as error:
            raise IndexTrouble(
                f"The index {self.path} cannot be made: {error.strerror}."
            ) from error
        return connect(self.path, _SCHEMA + words.SCHEMA, VERSION)


def counter(db: Connection, name: str) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = ?", (name,)).get or 0)


def count_up(db: Connection, name: str, step: int = 1) -> int:
    query = """INSERT INTO counters VALUES (:name, :step)
        ON CONFLICT DO UPDATE SET value = value + :step RETURNING value"""
    return int(db.execute(query, {"name": name, "step": step}).get)
