"""What both of OpenCode's stores hold."""

from msgspec import Struct

from backscroll_scanner.model import Place


class Session(Struct, frozen=True, array_like=True):
    id: str
    parent_id: str | None
    directory: str | None
    title: str
    created_at: float | None
    archived: bool
    undone_from: str  # a message's id
    headless: bool = False
    active_at: float = 0.0
    fingerprint: str = ""  # of its messages and parts, which are edited and deleted in place


class Record(Struct, frozen=True):
    id: str
    data: bytes  # JSON
    file: str
    place: Place


class Message(Struct, frozen=True):
    record: Record
    parts: list[Record]
