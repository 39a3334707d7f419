"""The rows of the editor's database that belong to a chat. Beside them lie logins and keys."""

import sqlite3

from msgspec import Struct

from backscroll_scanner.reader_kit.database import columns_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_text, dump, embedded

TABLE = "cursorDiskKV"
COMPOSER = "composerData:"

# A chat's own row also has its keys and the unsent draft, so only these fields are let through.
_CHAT_FIELDS = (
    "name",
    "createdAt",
    "lastUpdatedAt",
    "status",
    "modelConfig",
    "workspaceIdentifier",
    "subagentInfo",
    "fullConversationHeadersOnly",
    "conversation",
)
_BUBBLE_FIELDS = (
    "bubbleId",
    "type",
    "createdAt",
    "text",
    "thinking",
    "modelInfo",
    "tokenCount",
    "errorDetails",
)
_CALL_FIELDS = ("name", "status", "rawArgs", "result", "error", "userDecision")


class Listed(Struct, frozen=True, array_like=True):
    ids: list[str] = []
    has_oldest_chats: bool = False


def value_of(connection: sqlite3.Connection, key: str, table: str = TABLE) -> bytes:
    query = f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?"
    row = connection.execute(query, (key,)).fetchone()
    return bytes(row[0] or b"") if row else b""


def chat_row(connection: sqlite3.Connection, chat_id: str) -> Json:
    stored = embedded(value_of(connection, COMPOSER + chat_id))
    return {key: stored[key] for key in _CHAT_FIELDS if key in stored}


def headers_of(chat: Json) -> list[Json]:
    """They give the order of its bubbles. In the first versions, they are the bubbles."""
    return as_dicts(chat.get("fullConversationHeadersOnly")) or as_dicts(chat.get("conversation"))


def bubble_prefix(chat_id: str) -> str:
    return f"bubbleId:{chat_id}:"


def stored_bubble(connection: sqlite3.Connection, chat_id: str, header: Json) -> bytes:
    """Empty if Cursor has cleared it away."""
    if "text" in header:
        return dump(header)
    return value_of(connection, bubble_prefix(chat_id) + as_text(header.get("bubbleId")))


def raw_bubble(connection: sqlite3.Connection, chat_id: str, bubble_id: str) -> bytes:
    """Give what the reader takes from it. The rest may hold an account's id, or a key."""
    for header in headers_of(chat_row(connection, chat_id)):
        if header.get("bubbleId") == bubble_id:
            bubble = embedded(stored_bubble(connection, chat_id, header))
            shown = {key: bubble[key] for key in _BUBBLE_FIELDS if key in bubble}
            if call := embedded(bubble.get("toolFormerData")):
                shown["toolFormerData"] = {key: call[key] for key in _CALL_FIELDS if key in call}
            return dump(shown)
    raise Unreadable("Cursor has since removed this message")


def listed_chats(connection: sqlite3.Connection, key: str) -> list[Json]:
    has_items = bool(columns_of(connection, "ItemTable"))
    listing = embedded(value_of(connection, key, "ItemTable")) if has_items else {}
    return as_dicts(listing.get("allComposers") or listing.get("tabs"))


def listed_in_workspace(connection: sqlite3.Connection) -> Listed:
    chats = listed_chats(connection, "composer.composerData")
    tabs = listed_chats(connection, "workbench.panel.aichat.view.aichat.chatdata")
    ids = [as_text(chat.get("composerId")) for chat in chats]
    return Listed(ids, any(tab.get("bubbles") for tab in tabs))
