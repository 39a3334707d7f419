"""Made-up Antigravity threads."""

import json
import sqlite3
from contextlib import closing

SECRET = "planted-value-that-must-stay-put"


def step(index, kind, content="", source="MODEL", second=None, **fields):
    time = f"2026-06-01T10:00:{index if second is None else second:02}Z"
    common = {"step_index": index, "source": source, "type": kind, "status": "DONE"}
    return common | {"created_at": time, "content": content, **fields}


def typed(index, words, **fields):
    setting = "The user changed setting `Model Selection` from None to Loom 2.1 (Low). No need"
    blocks = f"<USER_REQUEST>\n{words}\n</USER_REQUEST>\n"
    blocks += f"<USER_SETTINGS_CHANGE>\n{setting}\n</USER_SETTINGS_CHANGE>"
    return step(index, "USER_INPUT", blocks, "USER_EXPLICIT", **fields)


def said(index, words, *calls):
    uses = [{"name": name, "args": arguments} for name, arguments in calls]
    return step(index, "PLANNER_RESPONSE", words, tool_calls=uses)


def run(line):
    return "run_command", {"CommandLine": line, "Cwd": "/work/loom"}


def add_thread(root, name, *steps, file="transcript_full.jsonl"):
    path = root / f"brain/{name}/.system_generated/logs/{file}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in steps))
    return path


def add_database(root, name):
    """Its one generation took 100 tokens in, 20 out and 7 from the cache."""
    usage = bytes([0x10, 100, 0x18, 20, 0x28, 7])
    generation = bytes([0x22, len(usage)]) + usage
    (root / "conversations").mkdir(exist_ok=True)
    with closing(sqlite3.connect(root / f"conversations/{name}.db")) as connection, connection:
        connection.execute("CREATE TABLE gen_metadata (idx integer, data blob)")
        row = bytes([0x0A, len(generation)]) + generation
        connection.execute("INSERT INTO gen_metadata VALUES (0, ?)", (row,))


def write(home):
    root = home / ".gemini/antigravity-cli"
    add_thread(
        root,
        "weft",
        typed(0, "Why does the weft snag?"),
        step(2, "RUN_COMMAND", "\t\t\t\tThe command completed successfully."),
        said(1, "Looking.", run("git switch -c weft")),
        said(4, "The shuttle is bent."),
        step(3, "CHECKPOINT", "So far, so good", "SYSTEM"),
        typed(5, "Burn it"),
        said(6, "Burnt."),
        typed(5, "Mend it", second=7),
        said(6, "Mended."),
        said(6, "Mended."),
    )
    (home / ".gemini/oauth_creds.json").write_text(json.dumps({"access_token": SECRET}))
    return root
