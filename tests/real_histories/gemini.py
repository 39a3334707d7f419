"""Holds a Gemini CLI thread, as shown, against its raw file. It uses no reader."""

import json
import re
from pathlib import Path

NOT_TYPED = ("<session_context>", "I ran the following shell command:", "System: Please continue.")


def differences(shown):
    messages, tokens = _replay(Path(shown["file"]))
    said = [each for each in messages if each["type"] == "gemini"]
    calls = [call for each in said for call in each.get("toolCalls", [])]
    want = {
        "prompts": [text for each in messages if (text := _typed(each))],
        "replies": [text for each in said if (text := _text(each["content"]))],
        "tool_calls": len(calls),
        "failed_tool_calls": sum(map(_failed, calls)),
        "state": _state(messages),
        "tokens": tokens,
    }
    got = shown | {"prompts": _texts(shown, "user"), "replies": _texts(shown, "assistant")}
    return [
        f"{name}: {got[name]!r:.200} is not {right!r:.200}"
        for name, right in want.items()
        if got[name] != right
    ]


def _texts(shown, kind):
    return [e["text"].strip() for e in shown["events"] if e["kind"] == kind and not e.get("undone")]


def _replay(path):
    """Give the live messages, and the tokens of all. Lists that restate them are passed over."""
    text = path.read_text("utf-8")
    if path.suffix == ".json":
        records = json.loads(text)["messages"]
    else:
        records = [json.loads(line) for line in text.split("\n") if line.strip()]
    messages, tokens = {}, {}
    for record in records:
        if "$rewindTo" in record:
            messages = dict(list(messages.items())[: list(messages).index(record["$rewindTo"])])
        elif "type" in record:
            messages[record["id"]] = record
            tokens[record["id"]] = (record.get("tokens") or {}).get("total", 0)
    return list(messages.values()), sum(tokens.values())


def _text(content):
    if isinstance(content, str):
        return content.strip()
    return "".join(part.get("text", "") for part in content if not part.get("thought")).strip()


def _typed(message):
    text = _text(message.get("displayContent") or message["content"])
    return text if message["type"] == "user" and not text.startswith(NOT_TYPED) else ""


def _failed(call):
    result = json.dumps(call.get("result"))
    exited = call["name"] == "run_shell_command" and re.search(r"\\nExit Code: [1-9]", result)
    return call["status"] == "error" or bool(exited)


def _state(messages):
    state = "completed"
    for message in messages:
        if message["type"] == "error":
            state = "failed"
        elif message["type"] == "gemini":
            is_reply = _text(message["content"]) and not message.get("toolCalls")
            state = "completed" if is_reply else "interrupted"
        elif _typed(message) or message["content"] == "Request cancelled.":
            state = "interrupted"
    return state
