"""Holds a Copilot CLI thread, as shown, against its raw file. It uses no reader."""

import json
import re
from pathlib import Path


def differences(shown):
    lines = Path(shown["file"]).read_text("utf-8").split("\n")
    records = [json.loads(line) for line in lines if line.strip()]
    own = [(r["type"], r["data"]) for r in records if not _is_subagents(r)]
    said = [data for kind, data in own if kind == "assistant.message"]
    calls = {c["toolCallId"]: c["name"] for data in said for c in data.get("toolRequests") or []}
    results = [d for kind, d in own if kind == "tool.execution_complete"]
    want = {
        "prompts": [text for kind, data in own if (text := _typed(kind, data, calls))],
        "replies": [text for data in said if (text := (data.get("content") or "").strip())],
        "tool_calls": sum(len(data.get("toolRequests") or []) for data in said),
        "failed_tool_calls": sum(_failed(d) for d in results if d["toolCallId"] in calls),
        "state": _state(own),
        "tokens": _tokens(records),
    }
    got = shown | {"prompts": _texts(shown, "user"), "replies": _texts(shown, "assistant")}
    return [
        f"{name}: {got[name]!r:.200} is not {right!r:.200}"
        for name, right in want.items()
        if got[name] != right
    ]


def _texts(shown, kind):
    return [event["text"].strip() for event in shown["events"] if event["kind"] == kind]


def _is_subagents(record):
    return "agentId" in record or "parentToolCallId" in record["data"]


def _output(result):
    return (result.get("result") or {}).get("content") or (result.get("error") or {}).get(
        "message", ""
    )


def _typed(kind, data, calls):
    if kind == "user.message" and data.get("source", "user") == "user":
        return "" if data.get("isAutopilotContinuation") else data["content"].strip()
    if kind == "tool.execution_complete":
        asked = calls.get(data["toolCallId"]) == "ask_user"
        return (
            _output(data)
            .partition("User responded:" if asked else "call. User feedback:")[2]
            .strip()
        )
    return ""


def _failed(result):
    exited = re.search(r"exit code [1-9]\d*>\s*$", _output(result))
    return not result["success"] or bool(exited)


def _state(own):
    state = "completed"
    for kind, data in own:
        if kind == "user.message" or (kind == "assistant.message" and data.get("toolRequests")):
            state = "interrupted"
        elif kind in ("assistant.message", "session.task_complete"):
            state = "completed"
        elif kind == "session.error":
            state = "failed"
    return state


def _tokens(records):
    """Each call's own record; else each start's last totals, and the replies that came later."""
    calls = [r["data"]["usage"] for r in records if r["type"] == "session.usage_record"]
    if calls:
        return _sum(calls)
    starts = []  # a recording may join several threads
    for record in records:
        data = record["data"]
        if record["type"] == "session.start":
            starts.append(0)
        elif record["type"] == "assistant.message":
            starts[-1] += data.get("outputTokens", 0)
        elif record["type"] == "session.shutdown" and data["modelMetrics"]:
            starts[-1] = _sum(each["usage"] for each in data["modelMetrics"].values())
    return sum(starts)


def _sum(usages):
    return sum(usage["inputTokens"] + usage["outputTokens"] for usage in usages)
