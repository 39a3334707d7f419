"""Which tables hold threads, and how a thread's rows are fetched.

The database also holds login tokens. No table is read but those named here and in `database`.
"""

import sqlite3
from collections import defaultdict

from msgspec import Struct

from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.database import columns_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import as_text
from backscroll_scanner.readers.opencode.records import Header, Message, Record


class Table(Struct, frozen=True):
    name: str
    key: str  # the SQL that names a row within its thread
    order: str  # the SQL that sorts a thread's rows
    latest_first: str  # nearly the reverse, as an index gives it without sorting
    needs: tuple[str, ...]


class Layout(Struct, frozen=True):
    threads: str
    messages: Table
    parts: Table
    message_type: str = "''"


LAYOUTS = {
    1: Layout(
        "session",
        Table("message", "id", "time_created, id", "time_created DESC", ("id", "time_created")),
        Table("part", "id", "id", "rowid DESC", ("id", "message_id")),
    ),
    2: Layout(
        "session_v2",
        Table("session_message", "id", "seq", "seq DESC", ("id", "type", "seq")),
        Table(
            "session_part",
            "message_id || '#' || ordinal",
            "ordinal",
            "message_id DESC, ordinal DESC",
            ("message_id", "ordinal"),
        ),
        message_type="type",
    ),
}


def tables_of(connection: sqlite3.Connection, layout: Layout) -> list[Table]:
    """Early builds of version 2 have no table of parts."""
    has_parts = layout is LAYOUTS[1] or columns_of(connection, layout.parts.name)
    return [layout.messages, layout.parts] if has_parts else [layout.messages]


def messages(connection: sqlite3.Connection, path: str, header: Header) -> list[Message]:
    def records(table: Table, column: str) -> list[tuple[Record, str]]:
        rows = connection.execute(
            f"SELECT CAST({table.key} AS TEXT), CAST(data AS BLOB), {column} FROM {table.name}"
            f" WHERE session_id = ? ORDER BY {table.order}",
            (header.id,),
        )
        return [
            (Record(key, data or b"", path, Place(row=f"{table.name}/{key}")), as_text(value))
            for key, data, value in rows
        ]

    layout, parts = LAYOUTS[header.version], defaultdict(list)
    if layout.parts in tables_of(connection, layout):
        for record, message_id in records(layout.parts, "message_id"):
            parts[message_id].append(record)
    typed = records(layout.messages, layout.message_type)
    return [Message(record, parts[record.id], kind) for record, kind in typed]


def raw_record(connection: sqlite3.Connection, header: Header, row: str) -> bytes:
    name, _, key = row.partition("/")
    for table in tables_of(connection, LAYOUTS[header.version]):
        if table.name == name:
            query = (
                f"SELECT CAST(data AS BLOB) FROM {name} WHERE session_id = ? AND {table.key} = ?"
            )
            if found := connection.execute(query, (header.id, key)).fetchone():
                return bytes(found[0] or b"null")
    raise Unreadable("the agent has since removed this record")
