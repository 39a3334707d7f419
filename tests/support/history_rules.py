"""What the three model APIs refuse in a request, so that the scripted model refuses it too."""

import json
import re

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Refused(Exception):
    pass


def refusal_of(path, body):
    """Give the reason for a 400, or None if the request is valid."""
    check = {"responses": _responses, "completions": _chat, "messages": _messages}
    try:
        check[path.rpartition("/")[2]](body)
    except Refused as refusal:
        return str(refusal)
    except (AttributeError, LookupError, TypeError) as error:
        return f"a malformed request: {error!r}"
    return None


def _require(condition, reason):
    if not condition:
        raise Refused(reason)


def _names(names, what):
    for name in names:
        _require(NAME.fullmatch(name), f"the {what} {name!r} does not match {NAME.pattern}")
    _require(len(set(names)) == len(names), f"each {what} must be unique: {names}")


def _responses(body):
    _names([t["name"] for t in body.get("tools") or () if t["type"] == "function"], "tool name")
    items = body["input"]
    _require(items, "the input is empty")
    waiting, seen = [], set()
    for item in [] if isinstance(items, str) else items:
        kind = item.get("type", "message")
        if kind in ("function_call", "custom_tool_call"):
            _names([item["name"]], "tool name")
            _require(0 < len(item["call_id"]) <= 64, "a call id has 1 to 64 characters")
            _require(item["call_id"] not in seen, f"duplicate call id {item['call_id']}")
            seen.add(item["call_id"])
            waiting.append(item["call_id"])
        elif kind in ("function_call_output", "custom_tool_call_output"):
            _require(item["call_id"] in waiting, f"no tool call found for {item['call_id']}")
            waiting.remove(item["call_id"])
    _require(not waiting, f"no tool output found for {waiting}")


def _chat(body):
    _require(body.get("tools") != [], "tools must not be an empty array")
    _names([tool["function"]["name"] for tool in body.get("tools", ())], "tool name")
    _require(body["messages"], "there are no messages")
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            _require(message["tool_call_id"] in waiting, "a tool message answers no call")
            waiting.remove(message["tool_call_id"])
            continue
        _require(not waiting, f"these calls have no tool message: {waiting}")
        calls = message.get("tool_calls")
        _require(calls != [], "tool_calls must not be an empty array")
        _require(calls or message.get("content") is not None, "a message has no content")
        waiting = [call["id"] for call in calls or ()]
        _names(waiting, "call id")
        for call in calls or ():
            _require(len(call["id"]) <= 40, "a call id has at most 40 characters")
            _names([call["function"]["name"]], "tool name")
            _require(_is_object(call["function"]["arguments"]), "arguments are no JSON object")
    _require(not waiting, f"these calls have no tool message: {waiting}")


def _messages(body):
    _require(body.get("max_tokens"), "max_tokens is required")
    _names([tool["name"] for tool in body.get("tools", ())], "tool name")
    messages = body["messages"]
    _require(messages and messages[0]["role"] == "user", "the first message must be the user's")
    _require(messages[-1]["role"] == "user", "the last message must be the user's")
    waiting, ids = [], []
    for message in messages:
        _require(message["role"] in ("user", "assistant"), f"unknown role {message['role']}")
        blocks = message["content"]
        _require(blocks, "a message has empty content")
        if isinstance(blocks, str):
            blocks = [{"type": "text", "text": blocks}]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        _require(sorted(results) == sorted(waiting), f"results {results} for calls {waiting}")
        leading = blocks[: len(results)]
        _require(all(block["type"] == "tool_result" for block in leading), "results come first")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        ids += waiting
        for block in blocks:
            _block(block)
    _names(ids, "tool_use id")


def _block(block):
    if block["type"] == "text":
        _require(block["text"].strip(), "text blocks must contain more than whitespace")
    elif block["type"] == "tool_use":
        _names([block["name"]], "tool name")
        _require(isinstance(block["input"], dict), "tool_use input must be an object")
    elif block["type"] == "tool_result":
        _require(block.get("content") or not block.get("is_error"), "an error result is empty")


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
