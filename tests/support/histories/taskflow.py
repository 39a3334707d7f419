"""A made-up Taskflow history."""

import json
import sqlite3
from contextlib import closing

MEMCACHE = "seclab-taskflow-agent/memcache"
FAILED = {"finished": False, "error": "Required task 'fire' did not complete"}


def add_run(root, run_id, **fields):
    task = {"name": "weigh", "result": True, "models": ["m1"], "usage": {"input_tokens": 40}}
    results = [{"tool_name": "ns0123456789abscale", "text": "12 kg of clay"}]
    run = {
        "session_id": run_id,
        "taskflow_path": "flows.pottery",
        "prompt": "Prepare the batch",
        "created_at": "2026-06-01T09:00:00+00:00",
        "updated_at": "2026-06-01T09:05:00+00:00",
        "total_tasks": 2,
        "completed_tasks": [task],
        "finished": True,
        "error": "",
        "result_snapshot": {"results": results, "outputs": {}},
        **fields,
    }
    path = root / f"sessions/{run_id}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(run, ensure_ascii=False), encoding="utf-8")
    return path


def remember(root, *pairs):
    (root / MEMCACHE).mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(root / MEMCACHE / "memory.db")) as connection, connection:
        connection.execute(
            "CREATE TABLE IF NOT EXISTS key_value_store (id INTEGER PRIMARY KEY, key, value)"
        )
        rows = [(key, json.dumps(value)) for key, value in pairs]
        connection.executemany("INSERT INTO key_value_store (key, value) VALUES (?, ?)", rows)


def write(home):
    root = home / ".local/share/seclab-taskflow-agent"
    add_run(root, "aaaaaaaaaaaa")
    add_run(root, "bbbbbbbbbbbb", **FAILED)
    log = [{"turn": 1, "tool": "kiln", "result_preview": "door open"}]
    add_run(root, "cccccccccccc", **FAILED, memcache_snapshot={"cone": 6}, tool_log_snapshot=log)
    remember(root, ("glazes", ["celadon"]), ("glazes", "tenmoku"))
    return root
