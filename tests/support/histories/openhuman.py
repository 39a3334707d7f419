"""A made-up OpenHuman history."""

import json

WORKSPACE = "users/local/workspace"
SYSTEM = {"role": "system", "content": "You are an assistant."}
SUMMARY = {"role": "system", "content": "=== Conversation Summary ===\nClay was weighed."}


def meta(thread_id, **fields):
    return {
        "_meta": {"version": 1, "thread_id": thread_id, "created": "2026-06-01T09:00Z", **fields}
    }


def user(text, minute=1):
    date = (
        f"Current Date & Time: 2026-06-01 11:{minute:02}:00 CEST (Europe/Rome, UTC+02:00), Monday"
    )
    return {"role": "user", "content": f"{date}\n\n{text}"}


def reply(text, **fields):
    return {"role": "assistant", "content": text, "usage": {"input": 9, "output": 1}, **fields}


def calls(*commands):
    return [
        {"id": f"call_{n}", "name": "shell", "arguments": json.dumps({"command": command})}
        for n, command in enumerate(commands)
    ]


def call(command):
    row = {"role": "assistant", "content": "", "tool_calls": calls(command)}
    return {**row, "v": 2, "shape": "assistant_calls"}


def result(text, **fields):
    return {"role": "tool", "content": text, "tool_call_id": "call_0", "v": 2, **fields}


def tools(*names):
    return {"kind": "tools", "tools": [{"name": name} for name in names]}


def stem(thread_id, generation=0):
    return f"{thread_id}-{'a' * 32}.chat-{'b' * 32}" + (f".g{generation}" if generation else "")


def append(root, path, records):
    path = root / WORKSPACE / path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def add_rollout(root, name, *records):
    return append(root, f"session_raw/{name}.jsonl", records)


def write(home):
    root = home / ".openhuman"
    first = [user("Weigh the clay"), call("weigh"), result("12 kg"), reply("Twelve kilos.")]
    kept = [user("And the glaze?", 2), reply("Three litres.")]
    later = [user("Fire it", 3), call("fire"), result("door open", failure=True)]
    stopped = reply("The turn stopped before completion: provider returned 429", interrupted=True)
    compaction = {"kind": "compaction", "replacement": [SYSTEM, SUMMARY, *kept, *later]}
    records = [meta("clay"), SYSTEM, *first, tools("shell"), *kept, compaction, stopped]
    add_rollout(root, stem("clay"), *records, tools("shell", "kiln"))
    add_rollout(root, "17_chat__18_helper", meta("clay"), user("Count the shelves"), reply("Four."))
    listing = {"op": "upsert", "thread_id": "clay", "title": "Firing day"}
    append(root, "memory/conversations/threads.jsonl", [listing])
    return root
