"""A made-up OpenCode history."""

import json
import sqlite3
from contextlib import closing

from tests.support.histories.hermes import insert

START = 1_780_000_000_000
TOKEN = "login-token-that-must-stay-put"
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (
    id PRIMARY KEY, parent_id, directory, title, revert, permission, time_created, time_archived);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_updated, data);
CREATE INDEX IF NOT EXISTS by_time ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS by_session ON part (session_id);
CREATE TABLE IF NOT EXISTS credential (id PRIMARY KEY, session_id, data);
INSERT OR IGNORE INTO credential VALUES ('key', 'ses_kiln', '{TOKEN}');
"""
SCHEMA_2 = """
CREATE TABLE IF NOT EXISTS session_v2 (
    id PRIMARY KEY, parent_id, fork_session_id, directory, title, revert, time_created);
CREATE TABLE IF NOT EXISTS session_message (
    id PRIMARY KEY, session_id, type, seq, time_updated, data);
CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, time_updated, data);
CREATE TABLE IF NOT EXISTS kv (key PRIMARY KEY, value, time_updated);
"""


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, arguments, status="completed", **state):
    state = {"status": status, "input": arguments, **state}
    return {"type": "tool", "tool": name, "callID": "c1", "state": state}


def bash(command, exit_code):
    return tool("bash", {"command": command}, output="ran", metadata={"exit": exit_code})


def user(words):
    return {"role": "user"}, [text(words)]


def assistant(*parts, finish="stop", **fields):
    data = {"role": "assistant", "modelID": "m1", "tokens": {"input": 9, "output": 1}, **fields}
    return {**data, "finish": finish}, list(parts)


def connect(root, name="opencode.db", schema=SCHEMA):
    root.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(root / name, isolation_level=None)
    connection.executescript(schema)
    return connection


def _numbered(session_id, messages):
    """Messages are a second apart."""
    for number, (data, parts) in enumerate(messages):
        time, name = START + 1000 * number, f"msg_{session_id}_{number:02}"
        named = {f"prt_{name}_{n}": part for n, part in enumerate(parts)}
        yield name, time, {"time": {"created": time, "completed": time + 500}, **data}, named


def add_session(root, session_id, messages, database="opencode.db", **columns):
    session = {"id": session_id, "directory": "/work/kiln", "time_created": START, **columns}
    with closing(connect(root, database)) as connection:
        insert(connection, "session", session)
        for name, time, data, parts in _numbered(session_id, messages):
            common = {"session_id": session_id, "time_updated": time}
            row = {"id": name, "time_created": time, "data": json.dumps(data)}
            insert(connection, "message", common | row)
            for part_id, part in parts.items():
                row = {"id": part_id, "message_id": name, "data": json.dumps(part)}
                insert(connection, "part", common | row)


def add_session_2(root, session_id, messages, **columns):
    """Each message is a type and its data. They are a second apart, and stored last first."""
    session = {"id": session_id, "directory": "/work/kiln", "time_created": START, **columns}
    with closing(connect(root, schema=SCHEMA_2)) as connection:
        insert(connection, "session_v2", session)
        for number, (kind, data) in reversed(list(enumerate(messages))):
            time = START + 1000 * number
            stored = json.dumps({"time": {"created": time, "completed": time + 500}, **data})
            row = {
                "id": f"msg_{session_id}_{number}",
                "type": kind,
                "seq": 3 * number,
                "data": stored,
            }
            insert(
                connection,
                "session_message",
                row | {"session_id": session_id, "time_updated": time},
            )


def add_stored_session(root, session_id, messages):
    session = {"id": session_id, "directory": "/work/old", "time": {"created": START}}
    documents = {f"session/project/{session_id}": session}
    for name, _, data, parts in _numbered(session_id, messages):
        documents[f"message/{session_id}/{name}"] = data
        documents |= {f"part/{name}/{part_id}": part for part_id, part in parts.items()}
    for name, document in documents.items():
        path = root / f"storage/{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))


def write(home):
    root = home / ".local/share/opencode"
    error = {"name": "APIError", "data": {"message": "Bad key", "statusCode": 401}}
    messages = [
        user("Why does the kiln schedule drift?"),
        assistant(bash("make check", 2), finish="tool-calls"),
        assistant(text("The timer rounds down.")),
        user("Fix it"),
        assistant(finish=None, error=error),
    ]
    add_session(root, "ses_kiln", messages, title="Kiln drift")
    add_session(root, "ses_helper", [user("List"), assistant(text("Two."))], parent_id="ses_kiln")
    add_stored_session(root, "ses_old", [user("\nWeigh the clay"), assistant(text("12 kg."))])
    return root
