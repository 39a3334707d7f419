"""Made-up Cline threads."""

import json

START = 1_780_000_000_000
SECRET = "planted-value-that-must-stay-put"


def typed(words):
    return said(f'<user_input mode="act">{words}</user_input>', role="user")


def said(words, role="assistant", **fields):
    return {"role": role, "content": [{"type": "text", "text": words}], **fields}


def error(words):
    return said(words, metadata={"displayOnly": True, "displayRole": "error"})


def use(name, arguments):
    content = [{"type": "tool_use", "id": "c1", "name": name, "input": arguments}]
    metrics = {"inputTokens": 90, "outputTokens": 10, "cacheReadTokens": 60}
    return {"role": "assistant", "content": content, "modelInfo": {"id": "m1"}, "metrics": metrics}


def result(content, **fields):
    block = {"type": "tool_result", "tool_use_id": "c1", "content": content, **fields}
    return {"role": "user", "content": [block]}


def add_messages(path, messages, **fields):
    timed = [{"ts": START + 1000 * number, **each} for number, each in enumerate(messages)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"messages": timed, "system_prompt": SECRET, **fields}))


def add_thread(root, name, messages, status="running", **metadata):
    folder = root / "sessions" / name
    add_messages(folder / f"{name}.messages.json", messages)
    git = {"branch": "main", "url": f"https://dev:{SECRET}@example.org/dev/loom.git"}
    metadata = {"git": git, "systemPrompt": SECRET, **metadata}
    manifest = {"cwd": "/work/loom", "status": status, "metadata": metadata}
    (folder / f"{name}.json").write_text(json.dumps(manifest))


def write(home):
    root, name = home / ".cline/data", f"{START}_loom"
    messages = [
        typed("Why does the weft snag?"),
        use("run_commands", {"commands": ["git switch -c weft"]}),
        result([{"query": "git switch -c weft", "result": "Switched", "success": True}]),
        said("The shuttle is bent."),
    ]
    add_thread(root, name, messages, status="failed", title="Weft")
    add_messages(
        root / f"sessions/{name}/agent_7.messages.json",
        [said("Measure the shuttle", role="user"), said("Bent.")],
        sessionId=f"{name}__agent_7",
        origin={"parentThreadId": name},
    )
    (root / "settings").mkdir()
    (root / "settings/providers.json").write_text(json.dumps({"apiKey": SECRET}))
    return root
