"""The memory that all runs share. It has no times, so it only ever shows the present."""

import os
import sqlite3
import zlib
from typing import Any

from msgspec import Struct

from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.rows import selection
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import BadJson, Json, as_dict, dump
from backscroll_scanner.readers.taskflow.documents import parse_shallow, read_document

_FOLDER = "seclab-taskflow-agent/memcache"
_DATABASE, _DICTIONARY = "memory.db", "memory.json"


class Memcache(Struct, frozen=True, array_like=True):
    path: str = ""  # empty if there is none to show
    digest: int = 0

    def contents(self, root: Root) -> bytes:
        try:
            if self.path.endswith(_DATABASE):
                with root.database(self.path) as connection:
                    return _from_database(connection)
            return _from_dictionary(root, self.path) if self.path else b""
        except Busy:
            raise
        except (Unreadable, FileNotFoundError):  # the survey reports it; the run is still good
            return b""


def find_memcache(root: Root) -> Memcache:
    moved = root.env.get("MEMCACHE_STATE_DIR", "")
    # A relative folder was relative to wherever the run began.
    folder = root.absolute(moved if os.path.isabs(moved) else _FOLDER)
    database, dictionary = f"{folder}/{_DATABASE}", f"{folder}/{_DICTIONARY}"
    if (file := root.stat(dictionary)) and file.mtime > root.database_mtime(database):
        path = dictionary
        digest = root.memo([path], int, lambda: zlib.crc32(_from_dictionary(root, dictionary)))
    else:
        path = database
        digest = root.database_memo(path, int, lambda db: zlib.crc32(_from_database(db)))
    return Memcache(path, digest) if digest else Memcache()


def encoded(memory: Json) -> bytes:
    return dump(memory) if memory else b""


def _from_dictionary(root: Root, path: str) -> bytes:
    return encoded(as_dict(read_document(root, path)))


def _from_database(connection: sqlite3.Connection) -> bytes:
    selection(connection, "key_value_store", ("id", "key", "value"))
    rows = connection.execute(
        "SELECT CAST(key AS TEXT), CAST(value AS BLOB) FROM key_value_store ORDER BY id"
    )
    values: dict[str, list[Any]] = {}
    for key, stored in rows:
        values.setdefault(key or "", []).append(_value(stored or b"null"))
    return encoded({key: _folded(each) for key, each in values.items()})


def _value(stored: bytes) -> Any:
    try:
        return parse_shallow(stored)
    except BadJson:
        return decoded(stored)


def _folded(values: list[Any]) -> Any:
    """Adding to a key stores another row."""
    first, *rest = values
    if not rest:
        return first
    if isinstance(first, list):
        return first + rest
    if all(isinstance(value, str) for value in values):
        return "".join(values)
    if all(type(value) in (int, float) for value in values):
        return sum(values)
    return values
