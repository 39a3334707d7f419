"""Remembers which threads the window shows first, so that it need not wait for all of them.

The page only points into the index. Holding no text, it can neither go stale nor keep what was
scrubbed or deleted.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from backscroll.errors import UserError
from backscroll.storage import atomic, folders
from backscroll_scanner.index import store
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.model import Thread
from backscroll_scanner.sources.regular import read_regular

_MOST_THREADS = 2000  # that are quick to load

_Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]  # as SQLite takes them


class _Page(Struct, frozen=True, forbid_unknown_fields=True):
    fingerprint: int = 0
    revision: _Number = 0  # a thread that changed after it may have moved onto the page
    shown: dict[_Number, str] = {}  # keys, by row of the index
    speakers: dict[_Number, str] = {}  # likewise: the threads that `Projects` learns from


def save(view: str, revision: int, shown: Iterable[Thread], speakers: Iterable[Thread]) -> None:
    page = _Page(_fingerprint(view), revision, _keys_by_row(shown), _keys_by_row(speakers))
    # Only a speed-up is lost.
    with suppress(UserError), atomic.replacing(_path()) as file:
        file.write(msgspec.msgpack.encode(page))


def load(view: str, index: IndexReader) -> tuple[list[Thread], list[Thread]]:
    """Give the page's threads with all that changed since, and the speakers.

    Without a page that fits, every thread counts as changed. If too many did, give none.
    """
    page = _read(view)
    keys = page.shown | page.speakers
    saved = index.threads_at(keys) if len(keys) <= _MOST_THREADS else {}
    if not saved or any(keys[row] != thread.key for row, thread in saved.items()):
        page, saved = _Page(), {}  # a rebuilt index gives the same rows to other threads
    changed = index.rows_changed_since(page.revision, _MOST_THREADS + 1)
    if len(changed) > _MOST_THREADS:
        return [], []
    shown = {row: saved[row] for row in page.shown if row in saved} | index.threads_at(changed)
    return list(shown.values()), [saved[row] for row in page.speakers if row in saved]


def _read(view: str) -> _Page:
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        page = msgspec.msgpack.decode(read_regular(_path()), type=_Page)
        if page.fingerprint == _fingerprint(view):
            return page
    return _Page()


def _fingerprint(view: str) -> int:
    """A view may name a project or a branch, so it is not stored."""
    return zlib.crc32(f"{store.VERSION} {view}".encode(errors="replace"))


def _keys_by_row(threads: Iterable[Thread]) -> dict[int, str]:
    return {thread.row: thread.key for thread in threads}


def _path() -> Path:
    return folders.cache_folder() / "first-page.msgpack"
