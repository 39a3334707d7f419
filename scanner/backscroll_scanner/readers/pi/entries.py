"""Turns the entries of a Pi thread into events."""

import re

from msgspec import Struct, field

from backscroll_scanner.model import (
    Action,
    Cause,
    Divider,
    EventDetails,
    Failure,
    Tokens,
)
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.lineage import Lineage
from backscroll_scanner.reader_kit.outcomes import add_outcome
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.tokens import by_kind_or_total, counts
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_number,
    as_text,
    as_time,
    required,
    texts_of,
)

_EXIT_CODE = re.compile(r"Command exited with code (\d{1,9})\s*\Z")
_BLOCKED = ("Tool execution was blocked", "Blocked by user")
_SKILL = re.compile(r'<skill name="([^"]*)" location="[^"]*">\n.*?\n</skill>\s*', re.DOTALL)
_PASSED_OVER = ("model_change", "thinking_level_change", "label", "custom", "context_edit")
_QUEUED_SECONDS = 1.0  # messages that waited together are written together
TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "read": (Action.READ, "path"),
    "ls": (Action.READ, "path"),
    "edit": (Action.EDIT, "path"),
    "write": (Action.EDIT, "path"),
    "grep": (Action.SEARCH, "pattern"),
    "find": (Action.SEARCH, "pattern"),
}


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    retries: Retries = field(default_factory=Retries)
    forked_at: float | None = None  # while copied entries, which are older, are being read
    after_result: bool = False
    prompted_at: float = 0.0  # if the latest message is the person's
    tools: list[str] = []


def parent_file(header: Json) -> str:
    """Only the name is of use: the path is that of the machine that wrote it."""
    path = as_text(header.get("parentSession") or header.get("branchedFrom"))
    return path.replace("\\", "/").rpartition("/")[2]


def take(record: Json, out: Recorder) -> None:
    state, kind = out.state(State), required(record, "type", str)
    out.time = as_time(record.get("timestamp"))
    if kind == "session":
        _header(record, out)
        return
    message = required(record, "message", dict) if kind == "message" else {}
    role = required(message, "role", str) if kind == "message" else ""
    text = _text(message) if role == "user" else ""
    since = out.count
    if role == "user" and not _steers(out):
        out.begin_turn()
    state.lineage.branch(out, record.get("id"), record.get("parentId", 0), since)
    if state.forked_at and out.time:
        out.inherit(out.time < state.forked_at)
        if out.time >= state.forked_at:
            state.forked_at = None
    if role == "user":
        state.retries = Retries()
        out.continue_turn()
        _user(record, text, out)
    elif role:
        _message(record, role, message, out)
    else:
        _other_entry(kind, record, out)
    if role in ("user", "assistant", "toolResult"):
        state.after_result = role == "toolResult"
        state.prompted_at = out.time or 0.0 if role == "user" else 0.0


def _steers(out: Recorder) -> bool:
    """Straight after a result or another message, a message joins the turn that is running."""
    state = out.state(State)
    was_queued = state.prompted_at and abs((out.time or 0) - state.prompted_at) < _QUEUED_SECONDS
    return bool(was_queued or (state.after_result and not out.has_open_calls))


def _header(record: Json, out: Recorder) -> None:
    facts, state = out.facts, out.state(State)
    facts.cwd, facts.started_at = as_text(record.get("cwd")) or None, out.time
    state.forked_at = out.time if parent_file(record) else None
    facts.id = required(record, "id", str)


def _other_entry(kind: str, record: Json, out: Recorder) -> None:
    if kind == "session_info":
        out.facts.title = title_from(as_text(record.get("name")))
    elif kind == "compaction":
        out.divider(Divider.COMPACTION, as_text(record.get("summary")))
    elif kind == "branch_summary":
        out.context(as_text(record.get("summary")))
    elif kind == "custom_message":
        out.context(texts_of(record.get("content")))
    elif kind != "usage" and kind not in _PASSED_OVER:
        out.note_unread(kind)
    if kind in ("compaction", "branch_summary", "usage"):
        _spend(record, out)


def _message(record: Json, role: str, message: Json, out: Recorder) -> None:
    if role == "assistant":
        _assistant(message, out)
    elif role == "toolResult":
        _result(record, message, out)
    elif role == "bashExecution":
        command, output = as_text(message.get("command")), as_text(message.get("output"))
        out.context(f"! {command}\n{output}".strip())
    elif role == "system":
        _declare_tools(message, out)
    elif role in ("custom", "hookMessage"):
        out.context(texts_of(message.get("content")))
    else:
        out.note_unread(f"message/{role}")


def _text(message: Json) -> str:
    if isinstance(content := message.get("content"), str):
        return content
    blocks = as_dicts(required(message, "content", list))
    return "\n".join(required(each, "text", str) for each in blocks if each.get("type") == "text")


def _user(record: Json, text: str, out: Recorder) -> None:
    start = 0
    while text.startswith('<file name="', start) and (end := text.find("</file>\n", start)) >= 0:
        start = end + len("</file>\n")
    injected, typed = text[:start], text[start:]
    if skill := _SKILL.match(typed):
        injected, typed = injected + skill[0], f"/skill:{skill[1]} {typed[skill.end() :]}".rstrip()
    out.context(injected)
    out.prompt(typed, images=images_in(record, out.place))


def _assistant(message: Json, out: Recorder) -> None:
    retries = out.state(State).retries
    blocks = as_dicts(required(message, "content", list))
    out.use_model(as_text(message.get("model")))
    _spend(message, out)
    retries.go_on(out)
    out.continue_turn()
    for block in blocks:
        if (kind := block.get("type")) == "text":
            out.reply(required(block, "text", str))
        elif kind == "thinking":
            out.reasoning(as_text(block.get("thinking")))
        elif kind == "toolCall":
            call_id, name = required(block, "id", str), required(block, "name", str)
            add_call(out, TOOLBOX, call_id, name, block.get("arguments"))
    reason, error = message.get("stopReason"), as_text(message.get("errorMessage"))
    if reason == "error":
        retries.fail(out, Failure(cause_of_error(error), error))
    elif reason == "aborted":
        out.fail(Failure(Cause.STOPPED_BY_USER, error))
    elif not any(block.get("type") == "toolCall" for block in blocks):
        out.complete()


def _result(record: Json, message: Json, out: Recorder) -> None:
    output, failed = _text(message), message.get("isError") is True
    details = EventDetails(images=images_in(record, out.place))
    if (milliseconds := as_number(message.get("durationMs"))) is not None:
        details["duration"] = milliseconds / 1000
    if failed:
        match = _EXIT_CODE.search(output[-80:])
        details["exit_code"] = int(match[1]) if match else None
        details["declined"] = output.startswith(_BLOCKED)
    call_id, name = required(message, "toolCallId", str), as_text(message.get("toolName"))
    add_outcome(out, call_id, output, failed=failed, name=name, **details)


def _spend(holder: Json, out: Recorder) -> None:
    names = ("totalTokens", "input", "output", "cacheRead", "cacheWrite")
    total, *kinds = counts(holder.get("usage"), *names)
    out.spend(by_kind_or_total(Tokens(*kinds), total), as_text(holder.get("model")))


def _declare_tools(message: Json, out: Recorder) -> None:
    state = out.state(State)
    added, removed = (
        [as_text(tool) or as_text(as_dict(tool).get("name")) for tool in as_list(message.get(key))]
        for key in ("toolsAdded", "toolsRemoved")
    )
    if added or removed:
        kept = (name for name in state.tools if name not in removed)
        state.tools = list(dict.fromkeys(filter(None, (*kept, *added))))
        out.declare_tools(state.tools)
