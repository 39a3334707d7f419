"""Stars, names and tags. They go by a thread's key, so they outlive the index and any move."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TypedDict, Unpack

import msgspec
from msgspec import Struct

from backscroll.errors import UserError
from backscroll.storage import documents

FORMAT = 1
LONGEST_NAME = 1000
LONGEST_TAG = 100

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Marking(Struct, frozen=True, omit_defaults=True):
    starred: bool = False
    name: str | None = None
    tags: tuple[str, ...] = ()
    dismissed_at: float | None = None  # the thread's `updated_at` when its failure was dismissed
    forgotten: bool = False  # its copy was deleted, and is not made again unless asked for


class Fields(TypedDict, total=False):
    starred: bool
    name: str | None
    tags: tuple[str, ...]
    dismissed_at: float | None
    forgotten: bool


class _Marks(Struct):
    version: int = FORMAT
    threads: dict[str, Marking] = {}


_FILE = documents.Document("marks.json", _Marks)


class Marks:
    """Thread-safe, and safe beside other processes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamp: tuple[int, ...] | None = None
        self._markings: Mapping[str, Marking] = {}

    def all(self) -> Mapping[str, Marking]:
        """Give the same object for as long as the file is unchanged."""
        with self._lock:
            if (stamp := documents.stamp_of(_FILE.path)) != self._stamp:
                self._markings, self._stamp = _FILE.load().threads, stamp
            return self._markings

    def change(self, key: str, **fields: Unpack[Fields]) -> Marking:
        return self.change_all([key], **fields)[key]

    def retag(self, key: str, add: Iterable[str] = (), remove: Iterable[str] = ()) -> Marking:
        return self.retag_all([key], add, remove)[key]

    def change_all(self, keys: Iterable[str], **fields: Unpack[Fields]) -> dict[str, Marking]:
        """Change many threads in one write: all of them, or none."""
        return self.change_each(dict.fromkeys(keys, fields))

    def change_each(self, fields: Mapping[str, Fields]) -> dict[str, Marking]:
        """As `change_all`, with the fields for each key."""
        return self._update(fields, lambda key, old: msgspec.structs.replace(old, **fields[key]))

    def retag_all(
        self, keys: Iterable[str], add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> dict[str, Marking]:
        added, unwanted = tuple(add), {tag.casefold() for tag in _clean_tags(remove)}

        def retagged(_key: str, marking: Marking) -> Marking:
            left = [tag for tag in marking.tags if tag.casefold() not in unwanted]
            return msgspec.structs.replace(marking, tags=(*left, *added))

        return self._update(keys, retagged)

    def _update(
        self, keys: Iterable[str], edit: Callable[[str, Marking], Marking]
    ) -> dict[str, Marking]:
        changed: dict[str, Marking] = {}
        unmarked = Marking()

        def edited(marks: _Marks) -> _Marks:
            for key in keys:
                changed[key] = _cleaned(edit(key, marks.threads.get(key, unmarked)))
            markings = (marks.threads | changed).items()
            return _Marks(threads={key: each for key, each in markings if each != unmarked})

        _FILE.change(edited)
        with self._lock:
            self._stamp = None  # a coarse clock can give two versions the same stamp
        return changed


def _cleaned(marking: Marking) -> Marking:
    name = _one_line(marking.name or "", "name", LONGEST_NAME)
    return msgspec.structs.replace(marking, name=name or None, tags=_clean_tags(marking.tags))


def _clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """A tag is one word, so that `tag:` finds it. Its first spelling stands."""
    unique: dict[str, str] = {}
    for tag in tags:
        if word := _one_line(tag, "tag", LONGEST_TAG).lstrip("# ").replace(" ", "-"):
            unique.setdefault(word.casefold(), word)
    return tuple(unique.values())


def _one_line(text: str, what: str, longest: int) -> str:
    line = _BLANKS.sub(" ", text).strip()
    if len(line) > longest:
        raise UserError(f"A {what} can have at most {longest} characters; this has {len(line)}.")
    return line.encode(errors="replace").decode()  # an argument may not have been UTF-8
