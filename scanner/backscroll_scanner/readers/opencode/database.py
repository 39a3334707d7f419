"""Lists a database's threads, and notices which have changed without reading their messages."""

import math
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from backscroll_scanner.limits import MIB
from backscroll_scanner.reader_kit.database import columns_of, size_of
from backscroll_scanner.reader_kit.rows import selection, unknown_tables
from backscroll_scanner.reader_kit.values import (
    BadJson,
    as_dicts,
    as_text,
    as_time,
    embedded,
    parse,
)
from backscroll_scanner.readers.opencode.records import Header
from backscroll_scanner.readers.opencode.tables import LAYOUTS, Table, tables_of

KNOWN_TABLES = re.compile(
    r"session(_v2|_message|_part|_share|_input|_inbox|_pending|_entry|_context_epoch)?|message|part"
    r"|(control_)?account(_state)?|credential|event(_sequence)?|(data_)?migration|__drizzle_\w+"
    r"|project(_directory)?|workspace|worktree|permission|todo|kv|job|schedule|blob(_ref)?"
    r"|instruction_\w+"
)

_NEEDED = ("id", "directory", "time_created")
_OPTIONAL = ("parent_id", "fork_session_id", "title", "revert", "permission")
_TIMES = ("time_updated", "time_archived")
# In a larger database, only each thread's latest rows are looked at: they are the ones that an
# agent edits in place. Any other edit also moves the thread's own time or its count of events.
_SMALL_BYTES = 64 * MIB
_LATEST_ROWS = 4


class Contents(Struct, frozen=True, array_like=True):
    headers: list[Header] = []
    unread: dict[str, int] = {}  # the number of rows, by table


def contents(connection: sqlite3.Connection, known_tables: re.Pattern[str]) -> Contents:
    unread = unknown_tables(connection, known_tables)
    has_old, has_new = (columns_of(connection, layout.threads) for layout in LAYOUTS.values())
    if not has_new:
        return Contents(list(_headers(connection, 1)) if has_old or not unread else [], unread)
    headers = list(_headers(connection, 2))
    if has_old:
        # An upgrade leaves stale copies behind, also of the threads that are deleted later.
        copied, upgraded_at = frozenset(each.id for each in headers), _upgraded_at(connection)
        headers += (old for old in _headers(connection, 1, copied) if old.active_at > upgraded_at)
    return Contents(headers, unread)


def _upgraded_at(connection: sqlite3.Connection) -> float:
    """Give the time after which only version 1 itself can have written to the old tables."""
    if columns_of(connection, "kv") >= {"key", "value", "time_updated"}:
        query = "SELECT value, time_updated FROM kv WHERE key = 'migration.v1-v2'"
        if row := connection.execute(query).fetchone():
            return (embedded(row[0]).get("phase") == "completed" and as_time(row[1])) or 0.0
    return math.inf if connection.execute("SELECT 1 FROM session_v2").fetchone() else 0.0


def _headers(
    connection: sqlite3.Connection, version: int, left_out: frozenset[str] = frozenset()
) -> Iterator[Header]:
    layout = LAYOUTS[version]
    columns = selection(connection, layout.threads, _NEEDED, (*_OPTIONAL, *_TIMES))
    queries = [_summary_query(connection, table) for table in tables_of(connection, layout)]
    events = _event_counts(connection)
    for row in connection.execute(f"SELECT {columns} FROM {layout.threads}"):
        if not as_text(row["id"]) or row["id"] in left_out:
            continue
        summaries = [tuple(connection.execute(q, {"id": row["id"]}).fetchone()) for q in queries]
        times = [row["time_created"], *(summary[0] for summary in summaries)]
        signs_of_change = (summaries, row["time_updated"], events.get(row["id"]))
        yield Header(
            id=row["id"],
            parent_id=as_text(row["parent_id"]) or None,
            directory=as_text(row["directory"]) or None,
            title=as_text(row["title"]),
            created_at=as_time(row["time_created"]),
            archived=bool(row["time_archived"]),
            undone_from=as_text(embedded(row["revert"]).get("messageID")),
            version=version,
            forked_from=as_text(row["fork_session_id"]) or None,
            headless=not row["parent_id"] and _denies_questions(as_text(row["permission"])),
            active_at=max(as_time(time) or 0.0 for time in times),
            fingerprint=zlib.crc32(repr(signs_of_change).encode()),
        )


def _summary_query(connection: sqlite3.Connection, table: Table) -> str:
    """Sum up one thread's rows, the latest time first. Contents are read only for want of times."""
    columns = selection(connection, table.name, ("session_id", "data", *table.needs), _TIMES[:1])
    limit = -1 if size_of(connection) < _SMALL_BYTES else _LATEST_ROWS
    return f"""
        SELECT max(time_updated), max(row_key), total(stamp),
            (SELECT count(*) FROM {table.name} WHERE session_id = :id)
        FROM (
            SELECT time_updated, {table.key} AS row_key,
                coalesce(time_updated % 1000000007, length(data)) AS stamp
            FROM (SELECT rowid AS rowid, {columns} FROM {table.name})
            WHERE session_id = :id ORDER BY {table.latest_first} LIMIT {limit}
        )"""


def _event_counts(connection: sqlite3.Connection) -> dict[str, object]:
    if not columns_of(connection, "event_sequence") >= {"aggregate_id", "seq"}:
        return {}
    return dict(connection.execute("SELECT aggregate_id, seq FROM event_sequence").fetchall())


def _denies_questions(permissions: str) -> bool:
    """`opencode run` has nobody to ask."""
    with suppress(BadJson):
        rules = as_dicts(parse(permissions or "[]"))
        return any((r.get("permission"), r.get("action")) == ("question", "deny") for r in rules)
    return False
