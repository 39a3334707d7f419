"""Made-up Cursor chats."""

import json
import sqlite3
from contextlib import closing

START = 1_780_000_000_000
SECRET = "planted-value-that-must-stay-put"
STAMP = "<timestamp>Monday, Jun 1, 2026, 3:30 PM (UTC+5:30)</timestamp>\n"


def typed(words, before=""):
    text = f"{before}<user_query>\n{words}\n</user_query>"
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


def said(words, *calls):
    uses = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in calls]
    return {"role": "assistant", "message": {"content": [{"type": "text", "text": words}, *uses]}}


def add_transcript(root, name, *records, folder=None):
    path = root / f"projects/work-old-loom/agent-transcripts/{folder or name}/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def call(name, arguments, result=None, status="completed", **fields):
    stored = {"name": name, "status": status, "params": json.dumps(arguments), **fields}
    return {"type": 2, "toolFormerData": stored | {"result": result and json.dumps(result)}}


def put(folder, rows, table="cursorDiskKV"):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "state.vscdb")) as connection, connection:
        columns = "key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB"
        for each in ("ItemTable", "cursorDiskKV"):
            connection.execute(f"CREATE TABLE IF NOT EXISTS {each} ({columns})")
        values = [(key, json.dumps(value)) for key, value in rows.items()]
        connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)


def chat_rows(name, /, *bubbles, **fields):
    headers = [{"bubbleId": f"b{-number}"} for number in range(len(bubbles))]
    private = {"text": SECRET, "richText": SECRET, "blobEncryptionKey": SECRET}
    chat = {"createdAt": START, "status": "completed", "fullConversationHeadersOnly": headers}
    rows = {
        f"bubbleId:{name}:{header['bubbleId']}": bubble
        for header, bubble in zip(headers, bubbles, strict=True)
    }
    return {f"composerData:{name}": chat | private | fields, **rows}


def storage(home):
    return home / ".config/Cursor/User/globalStorage"


def write(home):
    root = home / ".cursor"
    add_transcript(
        root,
        "weft",
        typed("Why does the weft snag?", before=STAMP),
        said("[REDACTED]", ("Read", {"path": "/work/old_loom/weft.py"})),
        said("The shuttle is bent.\n\n[REDACTED]"),
        typed("Mend it"),
        said("", ("Shell", {"command": "git switch -c weft"})),
        said("Mended."),
        {"type": "turn_ended", "status": "success"},
    )
    search = call("codebase_search", {"query": "warp", "repositoryInfo": {"repoOwner": SECRET}})
    bubbles = ({"type": 1, "text": "Count the warp"}, search, {"type": 2, "text": "Forty."})
    put(storage(home), chat_rows("warp", *bubbles))
    put(storage(home), {"cursorAuth/accessToken": SECRET}, "ItemTable")
    (root / "mcp.json").write_text(json.dumps({"key": SECRET}))
    return root
