"""Holds a VS Code chat, as shown, against its raw file. It uses no reader."""

import json
import re
from functools import reduce
from operator import getitem
from pathlib import Path

from tests.real_histories._shown import compared, live


def differences(shown):
    requests = _session(Path(shown["file"]))["requests"]
    items = [item for request in requests for item in request.get("response") or []]
    calls = [
        item
        for item in items
        if item.get("kind") == "toolInvocationSerialized"
        and not (item["toolId"].endswith("_internal") or item.get("subAgentInvocationId"))
    ]
    edits = [item for item in items if item.get("kind") == "textEditGroup"]
    # File names within a reply are items of their own, which are shown as code.
    said = _words("".join(item["value"] for item in items if "kind" not in item))
    replies = iter(_words("".join(event["text"] for event in live(shown, "assistant"))))
    want = {
        "prompts": [r["message"]["text"].strip() for r in requests if not r.get("confirmation")],
        "has every reply": True,
        "calls": len(calls) or len(edits),
        "edited": {_name(item["uri"]["path"]) for item in edits},
        "state": _state(requests[-1]),
    }
    tools = live(shown, "tool")
    got = {
        "prompts": [event["text"].strip() for event in live(shown, "user")],
        "has every reply": all(letter in replies for letter in said),
        "calls": len(tools),
        "edited": {_name(each["path"]) for event in tools for each in event.get("changes", ())},
        "state": shown["state"],
    }
    return compared(got, want)


def _session(path):
    text = path.read_text("utf-8")
    if path.suffix == ".json":
        return json.loads(text)
    session = {}
    for line in map(json.loads, filter(str.strip, text.split("\n"))):
        if line["kind"] == 0:
            session = line["v"]
            continue
        holder, key = reduce(getitem, line["k"][:-1], session), line["k"][-1]
        if line["kind"] == 2:
            holder[key] = (holder.get(key) or [])[: line.get("i")] + line.get("v", [])
        else:
            holder[key] = line.get("v")
    return session


def _state(request):
    error = (request.get("result") or {}).get("errorDetails")
    was_stopped = request.get("isCanceled") or (request.get("modelState") or {}).get("value") == 2
    if was_stopped or "result" not in request or (error or {}).get("code") == "canceled":
        return "interrupted"
    return "failed" if error else "completed"


def _words(text):
    return re.sub(r"```\w*|\W", "", text)


def _name(path):
    return re.split(r"[/\\]", path)[-1].lower()
