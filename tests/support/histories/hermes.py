"""A made-up Hermes history."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

START = 1_780_000_000.0
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source TEXT, parent_session_id TEXT, started_at REAL, ended_at REAL,
    end_reason TEXT, title TEXT, archived INTEGER DEFAULT 0, model TEXT, model_config TEXT,
    cwd TEXT, git_branch TEXT, input_tokens INTEGER, output_tokens INTEGER);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_calls TEXT,
    tool_call_id TEXT, tool_name TEXT, finish_reason TEXT, reasoning TEXT, timestamp REAL,
    active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0);
"""


def user(text, **columns):
    return {"role": "user", "content": text, **columns}


def reply(text, finish="stop", **columns):
    return {"role": "assistant", "content": text, "finish_reason": finish, **columns}


def call(name, **arguments):
    calls = [{"id": "c1", "function": {"name": name, "arguments": json.dumps(arguments)}}]
    return reply("", "tool_calls", tool_calls=json.dumps(calls))


def result(text=None, **fields):
    return {"role": "tool", "content": text or json.dumps(fields), "tool_call_id": "c1"}


def connect(root):
    root.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(root / "state.db", isolation_level=None)
    connection.executescript(SCHEMA)
    return connection


def insert(connection, table, row):
    marks = ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


def add_session(root, session_id, rows, **columns):
    """Rows are ten seconds apart unless they say otherwise."""
    session = {"id": session_id, "source": "cli", "started_at": START, "model": "m1", **columns}
    with closing(connect(root)) as connection:
        insert(connection, "sessions", session)
        for number, row in enumerate(rows):
            time = session["started_at"] + 10 * number
            insert(connection, "messages", {"session_id": session_id, "timestamp": time, **row})


def stamp(time, hours_east=0):
    return f"{datetime.fromtimestamp(time + 3600 * hours_east, UTC):%Y%m%d_%H%M%S}"


def add_dump(root, session_id, local_stamp, message, status):
    path = root / f"sessions/request_dump_{session_id}_{local_stamp}_000000.json"
    path.parent.mkdir(exist_ok=True)
    body = {"tools": [{"function": {"name": "terminal"}}]}
    error = {"message": message, "status_code": status}
    path.write_text(json.dumps({"error": error, "request": {"body": body}}))


def write(home):
    root = home / ".hermes"
    rows = [
        user("Why does the kiln schedule drift?"),
        call("terminal", command="make check"),
        result(output="1 failed", exit_code=2, error=None),
        reply("The timer rounds down."),
        user("Delete it all", active=0),
        reply("No.", active=0),
    ]
    add_session(root, "kiln", rows, cwd="/work/kiln", git_branch="main", input_tokens=90)
    rows = [user("List the glazes"), reply("Two.")]
    add_session(root, "helper", rows, source="subagent", parent_session_id="kiln")
    failed = f"{stamp(START)}_aa"
    add_session(root, failed, [user("Plan the firing")], cwd="/work/kiln")
    add_dump(root, failed, stamp(START + 2), "Too many requests", 429)
    return root
