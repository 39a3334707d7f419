"""Opens the index with a checksum on every page, so that damage is an error and never an answer.

The checksums are SQLite's own `cksumvfs`, which APSW ships and Python's `sqlite3` cannot turn on.
"""

import time
from contextlib import closing
from functools import cache
from pathlib import Path

import apsw
from apsw import Connection as Connection

BUSY_SECONDS = 30

_CHECKSUM_BYTES = 8  # at the end of each page


def connect(path: Path, schema: str, version: int) -> Connection:
    db = Connection(str(path), vfs=_checksumming_vfs())
    try:
        db.set_busy_timeout(BUSY_SECONDS * 1000)
        if db.pragma("user_version") != version:
            _create(db, schema, version)
        if not int(db.pragma("checksum_verification")):
            raise apsw.CorruptError("its pages have no checksums")
        db.execute(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "PRAGMA cache_spill = 4000;"  # so that sealing a segment writes each page once
            "PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 40000000"
        ).fetchall()
    except BaseException:
        db.close()
        raise
    return db


def is_damage(error: apsw.Error) -> bool:
    if isinstance(error, apsw.IOError):
        return getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_DATA
    return isinstance(error, apsw.CorruptError | apsw.NotADBError | apsw.SQLError)


@cache
def _checksumming_vfs() -> str:
    from apsw import sqlite_extra

    with closing(Connection("")) as db:
        sqlite_extra.load(db, "cksumvfs")
    return "cksmvfs"


def _create(db: Connection, schema: str, version: int) -> None:
    db.reserve_bytes("main", _CHECKSUM_BYTES)
    # Turning the log on ignores the busy timeout, and another process may be doing the same.
    for tries_left in reversed(range(100)):
        try:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL").fetchall()
            break
        except apsw.BusyError:
            if not tries_left:
                raise
            time.sleep(0.05)
    db.execute(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT")
