"""What all of OpenCode's stores hold."""

from msgspec import Struct

from backscroll_scanner.model import Place


class Header(Struct, frozen=True, array_like=True):
    """What is stored of a thread beside its messages."""

    id: str
    parent_id: str | None  # of a sub-agent
    directory: str | None
    title: str
    created_at: float | None
    archived: bool
    undone_from: str  # a message's id
    version: int = 1  # of the tables and messages
    forked_from: str | None = None
    headless: bool = False
    active_at: float = 0.0
    fingerprint: int = 0  # of its messages and parts, which are edited and deleted in place


class Record(Struct, frozen=True):
    id: str
    data: bytes  # JSON
    file: str
    place: Place


class Message(Struct, frozen=True):
    record: Record
    parts: list[Record]
    type: str = ""  # since version 2
