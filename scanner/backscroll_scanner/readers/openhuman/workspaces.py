"""Finds OpenHuman's workspaces, and groups their transcripts into threads."""

import re
import tomllib
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import as_dict, as_text, as_time
from backscroll_scanner.sources.files import FileInfo

_ROLLOUTS = "session_raw"
_CONVERSATIONS = "memory/conversations"
_POINTER = "active_workspace.toml"
_NEWER_STEM = re.compile(r"(.+)-[0-9a-f]{32}\.[^.]+-[0-9a-f]{32}(?:\.g(\d{1,9}))?")
_PLACEHOLDER_TITLE = re.compile(r"Chat [A-Z][a-z]{2} \d{1,2},? \d{1,2}:\d\d\s[AP]M")


class Side(Struct, frozen=True, array_like=True):
    rollouts: int  # how many of the entry's files are transcripts; the chat bubbles follow them
    rewritten_whole: bool
    title: str = ""
    deleted: bool = False  # from the app's list, which leaves the transcript behind
    spawned: bool = False
    parent_id: str | None = None


class _Head(Struct, frozen=True, array_like=True):
    thread_id: str = ""
    created: float = 0.0
    versioned: bool = False


class _Listing(Struct, array_like=True):
    title: str = ""
    deleted: bool = False


def workspaces(root: Root) -> list[str]:
    homes = [root.path, *sorted(user.path for user in root.list("users") if user.is_folder)]
    if named := root.memo([_POINTER], str, partial(_named_folder, root)):
        homes.append(named)
    return list(dict.fromkeys(path for home in homes for path in (home, f"{home}/workspace")))


def is_workspace(root: Root, folder: str) -> bool:
    return root.stat(f"{folder}/{_ROLLOUTS}") is not None


def threads_in(root: Root, workspace: str) -> Iterator[Entry]:
    if not is_workspace(root, workspace):
        return
    threads: dict[str, list[tuple[FileInfo, _Head]]] = {}
    for file in root.walk(f"{workspace}/{_ROLLOUTS}", 2):
        if not file.name.endswith(".jsonl"):
            continue
        stem = file.name.removesuffix(".jsonl")
        head = root.memo([file.path], _Head, partial(_head, root, file.path)) or _Head()
        if "__" in stem:  # a sub-agent, which carries its parent's id
            side = Side(1, rewritten_whole=True, spawned=True, parent_id=head.thread_id or None)
            yield Entry(stem, (file,)).with_side(side)
        else:
            named = match[1] if (match := _NEWER_STEM.fullmatch(stem)) else stem
            threads.setdefault(head.thread_id or named, []).append((file, head))

    path = f"{workspace}/{_CONVERSATIONS}/threads.jsonl"
    listings = root.memo([path], dict[str, _Listing], partial(_listings, root, path)) or {}
    bubbles = {file.name: file for file in root.list(f"{workspace}/{_CONVERSATIONS}/threads")}
    for thread_id, rollouts in threads.items():
        rollouts.sort(key=_age, reverse=True)
        files = [file for file, _ in rollouts]
        listing = listings.get(thread_id) or _Listing()
        side = Side(len(files), not rollouts[0][1].versioned, listing.title, listing.deleted)
        if typed := bubbles.get(f"{thread_id.encode().hex()}.jsonl"):
            files.append(typed)
        yield Entry(thread_id, tuple(files)).with_side(side)


def _age(rollout: tuple[FileInfo, _Head]) -> tuple[bool, float, int, str]:
    file, head = rollout
    newer = _NEWER_STEM.fullmatch(file.name.removesuffix(".jsonl"))
    if newer and newer[2]:  # a generation follows whatever began without one
        return True, float("inf"), int(newer[2]), file.name
    return newer is not None, head.created, 0, file.name


def _named_folder(root: Root) -> str:
    try:
        settings = tomllib.loads(decoded(root.read(_POINTER)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unreadable(f"broken TOML: {error}") from None
    folder = as_text(settings.get("config_dir")).replace("\\", "/").rstrip("/")
    folder = folder.removeprefix(f"{root.origin.path}/")
    # Through a mount, another machine's absolute path would name a folder of this one.
    is_foreign = root.origin.host is not None and root.origin.path != root.path
    if not folder or "\0" in folder or (is_foreign and root.absolute(folder) == folder):
        return ""
    return root.absolute(folder)


def _head(root: Root, path: str) -> _Head:
    head = None
    for record in records(root, path):
        if meta := as_dict(record.get("_meta")):
            created = as_time(meta.get("created")) or 0.0
            head = _Head(as_text(meta.get("thread_id")), created, "version" in meta)
            if head.thread_id:
                break
    if head is None:
        raise Unreadable("it has no _meta line")
    return head


def _listings(root: Root, path: str) -> dict[str, _Listing]:
    listings: dict[str, _Listing] = {}
    for record in records(root, path):
        listing = listings.setdefault(as_text(record.get("thread_id")), _Listing())
        if record.get("op") == "upsert":
            title = as_text(record.get("title")) or listing.title
            listing.title = "" if _PLACEHOLDER_TITLE.fullmatch(title) else title
            listing.deleted = False
        elif record.get("op") == "delete":
            listing.deleted = True
    return listings
