"""Holds a Pi thread, as shown, against its raw file. It uses no reader."""

import json
from pathlib import Path

KINDS = ("input", "output", "cacheRead", "cacheWrite")
STATES = {"stop": "completed", "length": "completed", "error": "failed"}


def differences(shown):
    lines = Path(shown["file"]).read_text("utf-8").split("\n")
    header, *entries = (json.loads(line) for line in lines if line.strip())
    messages = [entry["message"] for entry in _live(entries) if entry["type"] == "message"]
    spoken = [each for each in messages if each["role"] in ("user", "assistant")]
    blocks = [block for each in spoken if each["role"] == "assistant" for block in each["content"]]
    is_fork = "parentSession" in header or "branchedFrom" in header
    own = (e for e in entries if not is_fork or e["timestamp"] >= header["timestamp"])
    usages = [entry.get("message", entry).get("usage") or {} for entry in own]
    want = {
        "prompts": [_text(each["content"]) for each in spoken if each["role"] == "user"],
        "replies": [text for block in blocks if (text := _text([block]))],
        "tool_calls": sum(block["type"] == "toolCall" for block in blocks),
        "failed_tool_calls": sum(bool(each.get("isError")) for each in messages),
        "state": STATES.get(spoken[-1].get("stopReason"), "interrupted") if spoken else "completed",
        "tokens": sum(usage.get(kind, 0) for usage in usages for kind in KINDS),
    }
    got = shown | {"prompts": _texts(shown, "user"), "replies": _texts(shown, "assistant")}
    return [
        f"{name}: {got[name]!r:.200} is not {right!r:.200}"
        for name, right in want.items()
        if got[name] != right
    ]


def _texts(shown, kind):
    return [e["text"].strip() for e in shown["events"] if e["kind"] == kind and not e.get("undone")]


def _live(entries):
    """Give the way from the root to the last entry. The first version has no ids."""
    if not entries or "id" not in entries[-1]:
        return entries
    by_id, way = {entry.get("id"): entry for entry in entries}, [entries[-1]]
    while parent := way[-1].get("parentId"):
        way.append(by_id[parent])
    return way[::-1]


def _text(content):
    if isinstance(content, str):
        return content.strip()
    return "\n".join(block["text"] for block in content if block["type"] == "text").strip()
