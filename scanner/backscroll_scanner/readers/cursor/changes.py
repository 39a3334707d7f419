"""Lists the database's chats, and notices which have changed without reading the others.

Cursor replaces a row to change it, which gives the row a new number. The index of keys has those
numbers, so it alone tells which chats to look into.
"""

import sqlite3
import zlib

from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner.limits import MIB
from backscroll_scanner.reader_kit.database import columns_of, size_of
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, as_time, dump, embedded
from backscroll_scanner.reader_kit.workspaces import Uri
from backscroll_scanner.readers.cursor import database
from backscroll_scanner.readers.cursor.database import COMPOSER, TABLE

# An update in place keeps a row's number. So a small database is looked at whole, and in a larger
# one the latest bubbles of the latest chats.
_SMALL_BYTES = 8 * MIB
_LATEST_CHATS = 4
_LATEST_BUBBLES = 8
_IN_RANGE = f"FROM {TABLE} WHERE key >= :prefix AND key < :prefix || x'7f'"


class Chat(Struct, frozen=True, array_like=True):
    id: str
    mark: tuple[float, ...] = ()  # cheap to take; if it holds, the rest is assumed to
    digest: int = 0
    title: str = ""
    active_at: float = 0.0
    has_begun: bool = False
    has_bubbles: bool = False
    workspace: Uri = Uri()
    parent_id: str | None = None
    archived: bool = False


def chats_in(connection: sqlite3.Connection, earlier: list[Chat]) -> list[Chat]:
    if not columns_of(connection, TABLE):
        return []
    is_small = size_of(connection) < _SMALL_BYTES
    by_age = sorted(earlier, key=lambda chat: chat.active_at)
    trusted = {} if is_small else {chat.id: chat for chat in by_age[:-_LATEST_CHATS]}
    listed = database.listed_chats(connection, "composer.composerHeaders")
    heads = {as_text(head.get("composerId")): head for head in listed}
    chats = []
    rows = connection.execute(f"SELECT key, rowid {_IN_RANGE}", {"prefix": COMPOSER})
    for key, row in rows.fetchall():
        chat_id = key.removeprefix(COMPOSER)
        mark, chat = _mark(connection, chat_id, row), trusted.get(chat_id)
        if chat is None or chat.mark != mark:
            chat = _looked_into(connection, chat_id, mark, 0 if is_small else _LATEST_BUBBLES)
        if head := heads.get(chat_id):
            workspace = _workspace(head) or chat.workspace
            chat = replace(chat, workspace=workspace, archived=head.get("isArchived") is True)
        chats.append(chat)
    return chats


def _mark(connection: sqlite3.Connection, chat_id: str, row: int) -> tuple[float, ...]:
    query = f"SELECT count(*), total(rowid), coalesce(max(rowid), 0) {_IN_RANGE}"
    prefix = {"prefix": database.bubble_prefix(chat_id)}
    count, total, last = connection.execute(query, prefix).fetchone()
    return count, total, _length(connection, last), row, _length(connection, row)


def _length(connection: sqlite3.Connection, row: int) -> int:
    """SQL's `length` would read the whole text."""
    try:
        with connection.blobopen(TABLE, "value", row, readonly=True) as value:
            return len(value)
    except sqlite3.OperationalError:  # there is no such row, or no value
        return 0


def _looked_into(
    connection: sqlite3.Connection, chat_id: str, mark: tuple[float, ...], latest: int
) -> Chat:
    """`latest` is how many bubbles go into the digest, or 0 for all."""
    chat = database.chat_row(connection, chat_id)
    headers = database.headers_of(chat)
    digest, last = zlib.crc32(dump([chat, mark[:3]])), b""
    for header in headers[-latest:]:
        last = database.stored_bubble(connection, chat_id, header) or last
        digest = zlib.crc32(last, digest)
    times = (chat.get("createdAt"), chat.get("lastUpdatedAt"), embedded(last).get("createdAt"))
    return Chat(
        chat_id,
        mark,
        digest,
        title=as_text(chat.get("name")),
        active_at=max(as_time(time) or 0.0 for time in times),
        has_begun=bool(headers) or (not chat and mark[0] > 0),
        has_bubbles=bool(headers and (last or mark[2])),
        workspace=_workspace(chat) or Uri(),
        parent_id=as_text(as_dict(chat.get("subagentInfo")).get("parentComposerId")) or None,
    )


def _workspace(chat: Json) -> Uri | None:
    identifier = as_dict(chat.get("workspaceIdentifier"))
    location = Uri.of(identifier.get("uri") or identifier.get("configPath"))
    return location if location.uri_path else None
