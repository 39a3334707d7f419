"""Groups rollouts into threads, and finds the rollouts that each builds on."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import msgspec
from msgspec import Struct

from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text
from backscroll_scanner.readers.codex.imports import source_files
from backscroll_scanner.readers.codex.locks import maybe_held
from backscroll_scanner.readers.codex.stores import Row, thread_names, thread_rows
from backscroll_scanner.sources.files import FileInfo

T = TypeVar("T")
R = TypeVar("R")

ARCHIVE = "archived_sessions"

_DEPTH = 4  # YYYY/MM/DD/rollout
_PARALLEL_HEADS = 8  # folders, and files in each; it hides round trips
_UUID = r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}"
_USUAL_NAME = re.compile(rf"rollout-.{{19}}-({_UUID})(?:_({_UUID}))?\.jsonl(?:\.zst)?")
_ANY_NAME = re.compile(
    rf"rollout-(?:.*?({_UUID})(?:_({_UUID}))?.*?|(?:[\d-]{{10}}T[\d-]{{9}})?(.+?))"
    r"\.(?:json|jsonl|jsonl\.zst)"
)
_LEFTOVERS = (".tmp", ".bak", ".lock", "~")
_NO_ROW = Row()


class Rollout(Struct, frozen=True, gc=False):
    thread_id: str
    id: str  # differs from the thread's after a revert
    file: FileInfo


class Base(Struct, frozen=True, array_like=True, gc=False):
    """The start of another rollout, which comes before a rollout's own records."""

    rollout_id: str
    end: int
    found: bool = False
    inherited: bool = True  # it is another thread's


class Side(Struct, frozen=True, array_like=True, gc=False):
    name: str
    branch: str | None  # as in `Row`
    bases: tuple[Base, ...]  # the latest first; those found follow the main file in the entry
    imported_from: str = ""  # another agent's file


class _Heads(Struct):
    bases: dict[str, Base] = {}  # by rollout id
    unfinished: list[str] = []  # rollouts without a whole first record


def rollouts_in(root: Root) -> Iterator[Rollout]:
    for folder in ("sessions", ARCHIVE):
        for file in root.walk(folder, _DEPTH):
            name = file.name
            if match := _USUAL_NAME.fullmatch(name):
                yield Rollout(match[1], match[2] or match[1], file)
            elif match := _ANY_NAME.fullmatch(name):
                thread_id = match[1] or match[3]
                yield Rollout(thread_id, match[2] or thread_id, file)
            elif name.startswith("rollout-") and not name.endswith(_LEFTOVERS):
                root.note_unread(f"rollout-*.{name.rpartition('.')[2]}")


def entries_in(root: Root) -> Iterator[Entry]:
    rollouts: dict[str, Rollout] = {}
    for rollout in rollouts_in(root):
        twin = rollouts.setdefault(rollout.id, rollout)
        if twin is not rollout:
            rollouts[rollout.id] = max(twin, rollout, key=_preference)
    threads: defaultdict[str, list[Rollout]] = defaultdict(list)
    for rollout in rollouts.values():
        threads[rollout.thread_id].append(rollout)
    root.held_open = [own.file.path for held in maybe_held(root) for own in threads.get(held, ())]

    names, rows, bases = thread_names(root), thread_rows(root), _bases(root, rollouts)
    sources = source_files(root)
    for thread_id, own in threads.items():
        row = rows.get(thread_id, _NO_ROW)
        current = own[0] if len(own) == 1 else _current(own, row)
        files: tuple[FileInfo, ...] = (current.file,)
        chain: tuple[Base, ...] = ()
        borrowed = 0
        if current.id in bases or len(own) > 1:
            chain = tuple(_chain(current, bases, rollouts))
            used = (rollouts[base.rollout_id].file for base in chain if base.found)
            rest = sorted((rollout.file for rollout in own), key=lambda file: file.path)
            files = tuple(dict.fromkeys((current.file, *used, *rest)))
            borrowed = sum(file.size for file in files if file not in rest)
        side = Side(names.get(thread_id, row.name), row.branch, chain, sources.get(thread_id, ""))
        yield Entry(thread_id, files, msgspec.msgpack.encode(side), borrowed_bytes=borrowed)


def first_record(root: Root, file: FileInfo) -> Json | None:
    try:
        return next(records(root, file.path), None)
    except (OSError, Unreadable):  # reported when its thread is read
        return None


def _preference(rollout: Rollout) -> tuple[bool, int, str]:
    """Among copies of one rollout, a plain file wins, and then the one that got furthest."""
    return rollout.file.path.endswith(".jsonl"), rollout.file.size, rollout.file.path


def _current(own: list[Rollout], row: Row) -> Rollout:
    def rank(rollout: Rollout) -> tuple[bool, bool, str]:
        named = rollout.file.name.removesuffix(".zst") == row.rollout_name
        return named, rollout.id != rollout.thread_id, rollout.id

    return max(own, key=rank)


def _chain(start: Rollout, bases: dict[str, Base], rollouts: dict[str, Rollout]) -> Iterator[Base]:
    seen = {start.id}
    base = bases.get(start.id)
    while base:
        rollout = rollouts.get(base.rollout_id)
        if rollout is None or rollout.id in seen or base.end < 0:
            yield base
            return
        seen.add(rollout.id)
        yield Base(rollout.id, base.end, True, rollout.thread_id != start.thread_id)
        base = bases.get(rollout.id)


def _bases(root: Root, rollouts: dict[str, Rollout]) -> dict[str, Base]:
    """A rollout's base never changes, so a folder is looked into only when its names do."""
    folders: defaultdict[str, list[Rollout]] = defaultdict(list)
    for rollout in rollouts.values():
        folders[rollout.file.folder].append(rollout)

    def heads_in(folder: str) -> _Heads | None:
        within = folders[folder]
        digest = zlib.crc32("".join(sorted(rollout.id for rollout in within)).encode())
        return root.memo([folder], _Heads, partial(_heads, root, within), name=str(digest))

    bases: dict[str, Base] = {}
    for heads in filter(None, _each(root, heads_in, list(folders))):
        bases |= heads.bases
        for late in filter(None, map(rollouts.get, heads.unfinished)):
            if head := root.memo([late.file.path], _Heads, partial(_heads, root, [late])):
                bases |= head.bases
    return bases


def _heads(root: Root, rollouts: list[Rollout]) -> _Heads:
    rollouts = [rollout for rollout in rollouts if not rollout.file.path.endswith(".json")]
    firsts = _each(root, partial(first_record, root), [rollout.file for rollout in rollouts])
    heads = _Heads()
    for rollout, record in zip(rollouts, firsts, strict=True):
        if record is None:
            heads.unfinished.append(rollout.id)
        elif base := as_dict(as_dict(record.get("payload")).get("history_base")):
            end = as_int(base.get("end_byte_offset"))
            # Despite its name, this `thread_id` is a rollout's id.
            base_id = as_text(base.get("thread_id"))
            heads.bases[rollout.id] = Base(base_id, -1 if end is None else end)
    return heads


def _each(root: Root, function: Callable[[T], R], items: list[T]) -> Iterator[R]:
    if root.origin.host is None:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(_PARALLEL_HEADS) as pool:
            yield from pool.map(function, items)
