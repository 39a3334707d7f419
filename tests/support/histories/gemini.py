"""A made-up Gemini CLI history."""

import json

TIME = "2026-06-01T09:00:00Z"


def header(thread_id, **fields):
    return {"sessionId": thread_id, "startTime": TIME, **fields}


def message(message_id, kind, content, **fields):
    return {"id": message_id, "timestamp": TIME, "type": kind, "content": content, **fields}


def user(message_id, text, **fields):
    return message(message_id, "user", [{"text": text}], **fields)


def model(message_id, text="", *calls, **fields):
    fields |= {"toolCalls": list(calls)} if calls else {}
    return message(message_id, "gemini", text, model="m1", tokens={"total": 10}, **fields)


def shell(command, status, output=""):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": command}}
    return {**call, "status": status, "result": result}


def add_log(root, name, *records):
    path = root / f"tmp/kiln/chats/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    (root / "tmp/kiln/.project_root").write_text("/work/kiln")
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def add_document(root, project, thread_id, *messages):
    path = root / f"tmp/{project}/chats/session-{thread_id}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(header(thread_id, messages=messages), indent=2))
    return path


def write(home):
    root = home / ".gemini"
    add_log(
        root,
        "session-drift",
        header("drift"),
        user("u0", "<session_context>Linux</session_context>"),
        user("u1", "Why does the kiln schedule drift?"),
        model("g1", "Checking."),
        model("g1", "Checking.", shell("make check", "scheduled")),
        model("g1", "Checking.", shell("make check", "success", "Output: 1 failed\nExit Code: 2")),
        model("g2", "The timer rounds down."),
        user("u2", "Delete it all"),
        model("g3", "No."),
        {"$rewindTo": "u2"},
        user("s1", "<state_snapshot>A drifting timer</state_snapshot>"),
        model("s2", "Got it."),
        user("s3", "Why does the kiln schedule drift?"),
        {"$patch": {"removeIds": ["u1", "g1", "g2"]}},
        user("u3", "Fix it"),
        message("e1", "error", '[API Error: {"error":{"code":429}}]'),
        {"$set": {"summary": "Kiln drift"}},
    )
    helper = [header("helper", kind="subagent"), user("u1", "List"), model("g1", "Two.")]
    add_log(root, "drift/helper", *helper)
    add_document(root, "kiln", "old", user("u1", "Weigh the clay"), model("g1", "12 kg."))
    return root
