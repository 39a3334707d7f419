"""What the three model APIs refuse in a request, so that the scripted model refuses it too."""

import hashlib
import json
import re

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
SIGNED = "scripted:"
LARGEST_REPLY = 128_000


class Refused(Exception):
    pass


def refusal_of(path, body, thinks=False):
    """Give the reason for a 400, or None. A model that `thinks` wants its reasoning back."""
    check = {"responses": _responses, "completions": _chat, "messages": _messages}
    try:
        check[path.rpartition("/")[2]](body)
        if thinks and path.endswith("/completions"):
            _reasoning_is_back(body)
    except Refused as refusal:
        return str(refusal)
    except (AttributeError, LookupError, TypeError) as error:
        return f"a malformed request: {error!r}"
    return None


def signature(body, count):
    """Anthropic binds thinking to the prompt, the tools and the `count` messages before it."""
    before = [body.get("system"), body.get("tools"), body["messages"][:count]]
    return SIGNED + hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def _require(condition, reason):
    if not condition:
        raise Refused(reason)


def _names(names, what):
    for name in names:
        _require(NAME.fullmatch(name), f"the {what} {name!r} does not match {NAME.pattern}")
    _require(len(set(names)) == len(names), f"each {what} must be unique: {names}")


def _schemas(schemas, *also_refused):
    for schema in filter(None, schemas):
        _require(schema.get("type") == "object", "a tool's schema must have the type object")
        refused = {"anyOf", "oneOf", "allOf", *also_refused} & schema.keys()
        _require(not refused, f"a schema does not support {refused} at the top level")


def _reasoning_is_back(body):
    """Since the user last spoke, DeepSeek wants each call's reasoning and Gemini its signature."""
    for message in reversed(body["messages"]):
        if message["role"] == "user":
            return
        if calls := message.get("tool_calls"):
            _require(message.get("reasoning_content"), "reasoning_content must be passed back")
            _require(calls[0].get("extra_content"), "a call is missing a thought_signature")


def _responses(body):
    _schemas((tool.get("parameters") for tool in body.get("tools") or ()), "enum", "not")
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
    _schemas((t["function"].get("parameters") for t in body.get("tools", ())), "enum", "not")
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
    _require(body["max_tokens"] <= LARGEST_REPLY, "max_tokens is above the model's limit")
    _schemas(tool.get("input_schema") for tool in body.get("tools", ()))
    _names([tool["name"] for tool in body.get("tools", ())], "tool name")
    messages = body["messages"]
    _require(messages and messages[0]["role"] == "user", "the first message must be the user's")
    _require(messages[-1]["role"] == "user", "the last message must be the user's")
    waiting, ids = [], []
    binds = "drop_block" not in json.dumps(body.get("thinking"))
    for at, message in enumerate(messages):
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
            if block.get("signature", "").startswith(SIGNED) and binds:
                bound = block["signature"] == signature(body, at)
                _require(bound, "Invalid `signature`: bound to a different conversation")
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
