"""Finds Gemini CLI's threads, and the folders that they ran in."""

import re
from collections.abc import Iterator
from functools import partial
from hashlib import sha256

from msgspec import Struct

from backscroll_scanner.reader_kit.configured import setting
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import as_dict, as_text
from backscroll_scanner.sources.files import FileInfo

_PROJECTS = "projects.json"
MARKER = ".project_root"
_AGE = re.compile(r"(\d{1,6})([hdwm])")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24}


class Side(Struct, frozen=True, array_like=True):
    cwd: str | None
    parent_id: str | None
    retention_days: int | None


def is_rollout(file: FileInfo) -> bool:
    return file.name.startswith("session-") and file.name.endswith((".json", ".jsonl"))


def entries(root: Root) -> Iterator[Entry]:
    files = sorted(root.walk("tmp", 4), key=lambda file: file.path)
    folders, days = _folders(root, files), _retention_days(root)
    rollouts: dict[str, list[tuple[FileInfo, Side]]] = {}
    for file in files:
        match root.relative(file.path).split("/"):
            case [_, project, "chats", _] if is_rollout(file):
                side = Side(folders.get(project), None, days)
            case [_, project, "chats", parent_id, name] if name.endswith((".json", ".jsonl")):
                side = Side(folders.get(project), parent_id, days)
            case _:
                continue
        thread_id = root.memo([file.path], str, partial(_thread_id, root, file.path))
        rollouts.setdefault(thread_id or file.name.partition(".")[0], []).append((file, side))
    for thread_id, copies in rollouts.items():
        file, side = max(copies, key=_liveliness)
        yield Entry(thread_id, (file,)).with_side(side)


def _liveliness(copy: tuple[FileInfo, Side]) -> tuple[bool, int, bool, str]:
    """An upgrade copies a thread to its project's new folder, and a resume copies it to a log."""
    file, side = copy
    return file.name.endswith(".jsonl"), file.size, side.cwd is not None, file.path


def _folders(root: Root, files: list[FileInfo]) -> dict[str, str]:
    """Map the names of project folders, slugs and hashes alike, to working folders."""
    folders = dict(root.memo([_PROJECTS], dict[str, str], partial(_registered, root)) or {})
    for file in files:
        if file.name == MARKER and (cwd := root.memo([file.path], str, partial(_line, root, file))):
            folders[file.folder.rpartition("/")[2]] = cwd
    known = [root.origin.path.rpartition("/")[0], *folders.values()]
    return {sha256(cwd.encode()).hexdigest(): cwd for cwd in known} | folders


def _retention_days(root: Root) -> int | None:
    age = _AGE.fullmatch(as_text(setting(root, "general", "sessionRetention", "maxAge")))
    return max(1, int(age[1]) * _HOURS[age[2]] // 24) if age else None


def _registered(root: Root) -> dict[str, str]:
    projects = as_dict(as_dict(root.document(_PROJECTS)).get("projects"))
    return {slug: cwd for cwd, slug in projects.items() if as_text(slug)}


def _line(root: Root, file: FileInfo) -> str:
    return decoded(root.read(file.path)).strip("\r\n")


def _thread_id(root: Root, path: str) -> str:
    if path.endswith(".json"):
        return as_text(as_dict(root.document(path)).get("sessionId"))
    headers = (as_dict(record.get("$set")) or record for record in records(root, path))
    return next(filter(None, (as_text(header.get("sessionId")) for header in headers)), "")
