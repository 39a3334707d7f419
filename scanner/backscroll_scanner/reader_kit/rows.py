"""For histories that are rows of a shared database, or items of one document."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from backscroll_scanner.reader_kit.database import columns_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import BadJson, WrongType


def selection(
    connection: sqlite3.Connection, table: str, needed: Iterable[str], optional: Iterable[str] = ()
) -> str:
    """List columns for a SELECT. An optional one that this version lacks reads as NULL."""
    present, needed = columns_of(connection, table), list(needed)
    if missing := [name for name in needed if name not in present]:
        lack = f'its table "{table}" has no {", ".join(missing)}'
        raise Unreadable(
            "the database has an unknown layout, perhaps newer than this Backscroll can read: "
            + (lack if present else f'it has no table "{table}"')
        )
    columns = (name if name in present else f"NULL AS {name}" for name in (*needed, *optional))
    return ", ".join(columns)


@contextmanager
def skipping(out: Recorder, file: str, item: str) -> Iterator[None]:
    """Let an item that cannot be read cost only itself."""
    try:
        yield
    except (BadJson, WrongType, RecursionError) as error:
        out.skip(file, f"{item}: {error}")


def unknown_tables(connection: sqlite3.Connection, known: re.Pattern[str]) -> dict[str, int]:
    """Count the rows of each table that a reader does not know. Their contents stay unread."""
    tables = connection.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
        " AND name NOT GLOB 'sqlite_*'"
    )
    unknown = [name for (name,) in tables if not known.fullmatch(name)]
    return {name: rows for name in unknown if (rows := _row_count(connection, name))}


def _row_count(connection: sqlite3.Connection, table: str) -> int:
    quoted = table.replace('"', '""')
    return int(connection.execute(f'SELECT count(*) FROM "{quoted}"').fetchone()[0])
