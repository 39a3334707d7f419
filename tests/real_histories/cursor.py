"""Holds a Cursor chat, as shown, against its raw file or rows. It uses no reader."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.real_histories._shown import compared, live

BY_A_BUTTON = "Implement the plan as specified"


def differences(shown):
    path = Path(shown["file"])
    want = {".vscdb": _rows, ".jsonl": _lines, ".txt": _text}[path.suffix](path, shown["id"])
    got = {
        "prompts": [event["text"] for event in live(shown, "user")],
        "replies": [event["text"].strip() for event in live(shown, "assistant")],
        "calls": [event["name"] for event in live(shown, "tool")],
        "state": shown["state"],
    }
    got["missing replies"] = [r for r in want.pop("plain replies", ()) if r not in got["replies"]]
    return compared(got, want | {"missing replies": [], "state": "completed"})


def _rows(path, chat):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        rows = dict(connection.execute("SELECT key, value FROM cursorDiskKV"))
    headers = json.loads(rows[f"composerData:{chat}"])["fullConversationHeadersOnly"]
    bubbles = [json.loads(rows[f"bubbleId:{chat}:{header['bubbleId']}"]) for header in headers]
    return {
        "prompts": [b["text"].strip() for b in bubbles if b["type"] == 1],
        "replies": [b["text"].strip() for b in bubbles if b["type"] == 2 and b["text"].strip()],
        "calls": [name for b in bubbles if (name := b.get("toolFormerData", {}).get("name"))],
    }


def _lines(path, _):
    records = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]
    blocks = [(r["role"], b) for r in records if "role" in r for b in r["message"]["content"]]
    said = [b["text"] for role, b in blocks if role == "assistant" and b["type"] == "text"]
    return {
        "prompts": [p for role, b in blocks if role == "user" for p in _typed(b.get("text", ""))],
        "replies": [text for each in said if (text := each.replace("[REDACTED]", "").strip())],
        "calls": [block["name"] for _, block in blocks if block["type"] == "tool_use"],
    }


def _text(path, _):
    """A reply that follows reasoning has no heading, so only the others can be told for sure."""
    text = path.read_text("utf-8")
    ends = r"(?=^\[(?:Tool|Thinking)|^(?:user|assistant):$|\Z)"
    replies = re.findall(rf"^assistant:\n(.*?){ends}", text, re.MULTILINE | re.DOTALL)
    return {
        "prompts": _typed(text),
        "plain replies": list(filter(None, map(str.strip, replies))),
        "calls": re.findall(r"^\[Tool call\] (\S+)", text, re.MULTILINE),
    }


def _typed(text):
    queries = map(str.strip, re.findall(r"<user_query>(.*?)</user_query>", text, re.DOTALL))
    return [query for query in queries if query and BY_A_BUTTON not in query]
