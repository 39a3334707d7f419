"""The older store: a JSON file for each session, message and part."""

import time
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.values import as_dict, as_text, as_time, embedded
from backscroll_scanner.readers.opencode.records import Header, Message, Record
from backscroll_scanner.sources.files import FileInfo

SESSIONS = "storage/session"

_SETTLING_SECONDS = 5


def entries(root: Root, superseded: Container[str]) -> Iterator[Entry]:
    sessions = {_id(file): file for file in _json_files(root.walk(SESSIONS, 2))}
    if not (wanted := [name for name in sessions if name not in superseded]):
        return
    messages = _by_owner(root.walk("storage/message", 2))
    parts = _by_owner(root.walk("storage/part", 2))
    for name in wanted:
        own_parts = (part for message in messages[name] for part in parts[_id(message)])
        yield Entry(name, (sessions[name], *messages[name], *own_parts))


def load(root: Root, entry: Entry, *, is_known: bool) -> tuple[Header, list[Message]]:
    def record(file: FileInfo) -> Record:
        data = root.read(file.path)
        if is_known and abs(time.time() - file.mtime) < _SETTLING_SECONDS and not embedded(data):
            raise Busy("caught while it was being rewritten", file.path)
        return Record(_id(file), data, file.path, Place(file_tag(file.path)))

    header = _header(root, entry)
    files = _by_owner(entry.files[1:])
    return header, [
        Message(record(file), [record(part) for part in files[_id(file)]])
        for file in files[entry.name]
    ]


def _header(root: Root, entry: Entry) -> Header:
    if not as_text((session := as_dict(root.document(entry.file))).get("id")):
        raise Unreadable("not an OpenCode session: it has no id", entry.file)
    times = as_dict(session.get("time"))
    return Header(
        id=entry.name,
        parent_id=as_text(session.get("parentID")) or None,
        directory=as_text(session.get("directory")) or None,
        title=as_text(session.get("title")),
        created_at=as_time(times.get("created")),
        archived=bool(times.get("archived")),
        undone_from=as_text(as_dict(session.get("revert")).get("messageID")),
    )


def _by_owner(files: Iterable[FileInfo]) -> defaultdict[str, list[FileInfo]]:
    """A file's folder is named for the session or message that it belongs to."""
    owned = defaultdict(list)
    for file in _json_files(files):
        owned[file.folder.rpartition("/")[2]].append(file)
    return owned


def _json_files(files: Iterable[FileInfo]) -> list[FileInfo]:
    return sorted((f for f in files if f.path.endswith(".json")), key=lambda file: file.path)


def _id(file: FileInfo) -> str:
    return file.name.removesuffix(".json")
