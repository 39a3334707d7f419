"""The queries on `opencode.db`.

That file also holds login tokens. Only the tables `session`, `message` and `part` are ever read.
"""

import sqlite3
from collections import defaultdict
from contextlib import suppress

from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.rows import selection
from backscroll_scanner.reader_kit.values import (
    BadJson,
    as_dicts,
    as_text,
    as_time,
    embedded,
    parse,
)
from backscroll_scanner.readers.opencode.records import Message, Record, Session

_SESSION_NEEDS = ("id", "directory", "time_created")
_SESSION = ("parent_id", "title", "revert", "permission", "time_archived")
_NEEDS = {
    "message": ("id", "session_id", "time_created", "data"),
    "part": ("id", "session_id", "message_id", "data"),
}

_Totals = dict[str, tuple[object, ...]]


def sessions(connection: sqlite3.Connection) -> list[Session]:
    columns = selection(connection, "session", _SESSION_NEEDS, _SESSION)
    totals = [_totals(connection, table) for table in _NEEDS]
    rows = connection.execute(f"SELECT {columns} FROM session")
    return [_session(row, totals) for row in rows if as_text(row["id"])]


def messages(connection: sqlite3.Connection, path: str, session_id: str) -> list[Message]:
    def record(table: str, row: sqlite3.Row) -> Record:
        row_id = str(row["id"])
        return Record(row_id, row["data"] or b"", path, Place(row=f"{table}/{row_id}"))

    parts = defaultdict(list)
    for row in connection.execute(
        "SELECT id, message_id, CAST(data AS BLOB) AS data FROM part WHERE session_id = ?",
        (session_id,),
    ):
        parts[row["message_id"]].append(record("part", row))
    rows = connection.execute(
        "SELECT id, CAST(data AS BLOB) AS data FROM message WHERE session_id = ?"
        " ORDER BY time_created, id",
        (session_id,),
    )
    return [
        Message(record("message", row), sorted(parts[row["id"]], key=lambda part: part.id))
        for row in rows
    ]


def raw_record(connection: sqlite3.Connection, session_id: str, row: str) -> bytes:
    table, _, row_id = row.partition("/")
    if table in _NEEDS:
        query = f"SELECT CAST(data AS BLOB) FROM {table} WHERE id = ? AND session_id = ?"
        if found := connection.execute(query, (row_id, session_id)).fetchone():
            return bytes(found[0] or b"null")
    raise Unreadable("OpenCode has since removed this record")


def _totals(connection: sqlite3.Connection, table: str) -> _Totals:
    """Sum up each session's rows, without reading their contents where times will do."""
    columns = selection(connection, table, _NEEDS[table], ("time_updated",))
    rows = connection.execute(
        "SELECT session_id, max(time_updated), count(*), max(id),"
        " total(coalesce(time_updated % 1000000007, length(data)))"
        f" FROM (SELECT {columns} FROM {table}) GROUP BY session_id"
    )
    return {row[0]: tuple(row)[1:] for row in rows}


def _session(row: sqlite3.Row, totals: list[_Totals]) -> Session:
    own = [table[row["id"]] for table in totals if row["id"] in table]
    times = [row["time_created"], *(each[0] for each in own)]
    return Session(
        id=row["id"],
        parent_id=as_text(row["parent_id"]) or None,
        directory=as_text(row["directory"]) or None,
        title=as_text(row["title"]),
        created_at=as_time(row["time_created"]),
        archived=bool(row["time_archived"]),
        undone_from=as_text(embedded(row["revert"]).get("messageID")),
        headless=not row["parent_id"] and _denies_questions(as_text(row["permission"])),
        active_at=max(as_time(time) or 0.0 for time in times),
        fingerprint=repr(own),
    )


def _denies_questions(permissions: str) -> bool:
    """`opencode run` has nobody to ask."""
    with suppress(BadJson):
        rules = as_dicts(parse(permissions or "[]"))
        return any((r.get("permission"), r.get("action")) == ("question", "deny") for r in rules)
    return False
