"""The queries on Hermes's `state.db`."""

import re
import sqlite3
from collections import defaultdict
from enum import StrEnum

from msgspec import Struct

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.database import columns_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.rows import selection, unknown_tables
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.tokens import counts, growth
from backscroll_scanner.reader_kit.values import Json, as_text, as_time, dump, embedded, parse

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_SESSION = ("parent_session_id", "ended_at", "end_reason", "title", "archived", "model")
_SESSION_PLACE = ("source", "model_config", "cwd", "git_branch")
_MESSAGE_NEEDS = ("id", "session_id", "role", "content", "timestamp")
_MESSAGE = ("tool_calls", "tool_call_id", "tool_name", "finish_reason", "reasoning")
_MESSAGE_FLAGS = ("active", "compacted")
_MODEL_USAGE = "session_model_usage"
_KNOWN_TABLES = re.compile(
    r"sessions|messages|messages_fts\w*|session_model_usage|schema_version|state_meta"
    r"|system_prompts|gateway_\w+|telegram_\w+|\w+_(locks|leases)|async_delegations"
)
_PARTS_MARK = "\0json:"


class Lineage(StrEnum):
    ROOT = "root"
    FORK = "fork"
    CONTINUATION = "continuation"
    SPAWNED = "spawned"


class SessionRow(Struct, frozen=True, array_like=True):
    id: str
    parent_id: str | None
    lineage: Lineage
    started_at: float | None
    ended_at: float | None
    active_at: float
    continued: bool  # compaction moved the conversation on to a child
    title: str
    archived: bool
    headless: bool
    model: str
    cwd: str | None
    branch: str | None
    usage: dict[str, Tokens]  # by model
    fingerprint: str  # of its messages, which are edited in place as well as appended


class Contents(Struct, frozen=True, array_like=True):
    sessions: list[SessionRow] = []
    unread: dict[str, int] = {}  # the number of rows, by table


def contents(connection: sqlite3.Connection) -> Contents:
    unread = unknown_tables(connection, _KNOWN_TABLES)
    has_moved_on = unread and not columns_of(connection, "sessions")
    return Contents([] if has_moved_on else _sessions(connection), unread)


def _sessions(connection: sqlite3.Connection) -> list[SessionRow]:
    columns = selection(
        connection, "sessions", ("id", "started_at"), (*_SESSION, *_SESSION_PLACE, *_TOKENS)
    )
    found = connection.execute(f"SELECT {columns} FROM sessions")
    rows = {row["id"]: row for row in found if as_text(row["id"])}
    messages = _messages_view(connection)
    summaries = connection.execute(
        f"""SELECT totals.*, last.finish_reason, length(CAST(last.content AS BLOB))
        FROM (SELECT session_id, max(timestamp) AS time, max(id) AS id, count(*), total(active)
              FROM {messages} GROUP BY session_id) AS totals
        JOIN {messages} AS last USING (id)"""
    )
    usage = _usage_by_model(connection)
    known = (each for each in summaries if each["session_id"] in rows)
    return [_session(rows, each, usage[each["session_id"]]) for each in known]


def _usage_by_model(connection: sqlite3.Connection) -> defaultdict[str, dict[str, Tokens]]:
    """Side tasks, such as making a title, are here too, though not in a session's totals."""
    usage: defaultdict[str, dict[str, Tokens]] = defaultdict(dict)
    if columns_of(connection, _MODEL_USAGE) >= {"session_id", "model", *_TOKENS}:
        for row in connection.execute(f"SELECT * FROM {_MODEL_USAGE}"):
            models, model = usage[row["session_id"]], as_text(row["model"])
            models[model] = models.get(model, Tokens()) + _tokens(row)
    return usage


def _tokens(row: sqlite3.Row) -> Tokens:
    return Tokens(*counts(dict(row), *_TOKENS))


def messages(connection: sqlite3.Connection, session_id: str) -> list[Json]:
    query = f"SELECT * FROM {_messages_view(connection)} WHERE session_id = ? ORDER BY id"
    return [dict(row) for row in connection.execute(query, (session_id,))]


def raw_message(connection: sqlite3.Connection, session_id: str, row_id: str) -> bytes:
    query = "SELECT * FROM messages WHERE session_id = ? AND id = ?"
    if (row := connection.execute(query, (session_id, row_id)).fetchone()) is None:
        raise Unreadable("Hermes has since removed this message")
    return dump({**dict(row), "content": content_of(row["content"])})


def content_of(stored: object) -> object:
    """Give a message's text, or its list of parts."""
    if isinstance(stored, bytes):
        stored = decoded(stored)
    if isinstance(stored, str) and stored.startswith(_PARTS_MARK):
        return parse(stored.removeprefix(_PARTS_MARK))
    return stored


def _messages_view(connection: sqlite3.Connection) -> str:
    columns = selection(connection, "messages", _MESSAGE_NEEDS, (*_MESSAGE, *_MESSAGE_FLAGS))
    return f"(SELECT {columns} FROM messages)"


def _session(
    rows: dict[str, sqlite3.Row], summary: sqlite3.Row, usage: dict[str, Tokens]
) -> SessionRow:
    row = rows[summary["session_id"]]
    started_at, model = as_time(row["started_at"]), as_text(row["model"])
    rest = growth(sum(usage.values(), Tokens()), _tokens(row))  # from before models were told apart
    return SessionRow(
        id=row["id"],
        parent_id=as_text(row["parent_session_id"]) or None,
        lineage=_lineage(row, rows.get(row["parent_session_id"])),
        started_at=started_at,
        ended_at=as_time(row["ended_at"]),
        active_at=as_time(summary["time"]) or started_at or 0.0,
        continued=row["end_reason"] == "compression",
        title=as_text(row["title"]),
        archived=bool(row["archived"]),
        headless=row["source"] == "cron",
        model=model,
        cwd=_cwd(rows, row),
        branch=as_text(row["git_branch"]) or None,
        usage=usage | {model: usage.get(model, Tokens()) + rest},
        fingerprint=repr(tuple(summary)[2:]),
    )


def _lineage(row: sqlite3.Row, parent: sqlite3.Row | None) -> Lineage:
    if not row["parent_session_id"]:
        return Lineage.SPAWNED if row["source"] == "subagent" else Lineage.ROOT
    config = embedded(row["model_config"])
    parent_ending = parent["end_reason"] if parent else None
    if "_delegate_from" in config or row["source"] == "subagent":
        return Lineage.SPAWNED
    if "_branched_from" in config or parent_ending == "branched":
        return Lineage.FORK
    return Lineage.CONTINUATION if parent_ending == "compression" else Lineage.SPAWNED


def _cwd(rows: dict[str, sqlite3.Row], row: sqlite3.Row) -> str | None:
    """Children record no folder of their own."""
    visited = set()
    while not as_text(row["cwd"]) and row["id"] not in visited:
        visited.add(row["id"])
        row = rows.get(row["parent_session_id"], row)
    return as_text(row["cwd"]) or None
