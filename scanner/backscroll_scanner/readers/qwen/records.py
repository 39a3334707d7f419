"""Turns the records of a Qwen Code thread into events."""

import re

from msgspec import Struct, field

from backscroll_scanner.model import (
    Cause,
    Divider,
    Failure,
    Kind,
    Tokens,
)
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.lineage import Lineage
from backscroll_scanner.reader_kit.outcomes import offered_answers
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.tokens import by_kind_or_total, cache_within_input, counts
from backscroll_scanner.reader_kit.toolbox import add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    as_time,
    required,
    texts_of,
)
from backscroll_scanner.readers.qwen.tools import TOOLBOX, add_result

_OWN_PROMPT = "########"  # in a request's prompt id, unless a sub-agent or a side task made it
_NOT_THE_PERSON = ("mod_prompt", "external_agent", "goal_runtime", "system")
_GOAL = re.compile(r"/goal\s+(?!(?:clear|pause|resume|status)\s*$)\S")
# Subtypes of `system` records that hold the program's own bookkeeping.
_PASSED_OVER = re.compile(
    r"(session|agent|goal|turn|managed_session)_\w+|\w+_snapshot|rewind|at_command|parent_session"
    r"|background_task_completed|branch_checkpoint|generated_ui_state|user_text_elements"
)


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    retries: Retries = field(default_factory=Retries)
    prompt_end: int = 0
    ended_by_meta: bool = False
    offered: list[str] = []  # the answers to the latest questions


def take(record: Json, out: Recorder, spawned: bool) -> None:
    state = out.state(State)
    kind, subtype = required(record, "type", str), as_text(record.get("subtype"))
    has_message = kind in ("user", "assistant", "tool_result")
    parts = _parts(record) if has_message else []
    out.time = as_time(record.get("timestamp"))
    opens_turn = kind == "user" and not subtype
    if opens_turn:
        out.begin_turn()
        state.retries = Retries()
    link = state.lineage.branch if opens_turn or subtype == "rewind" else state.lineage.attach
    link(out, record.get("uuid"), record.get("parentUuid", 0), state.prompt_end)
    if has_message or kind == "system":
        _stamp(record, out, spawned)
    if kind == "user":
        _user(record, parts, out, spawned)
    elif kind == "assistant":
        state.retries.go_on(out)
        _assistant(record, parts, out)
    elif kind == "tool_result":
        _results(record, parts, out)
    elif kind == "system":
        _system(subtype, as_dict(record.get("systemPayload")), out)
    else:
        out.note_unread(kind)
    if opens_turn:
        state.prompt_end = out.count


def _parts(record: Json) -> list[Json]:
    return as_dicts(required(required(record, "message", dict), "parts", list))


def _stamp(record: Json, out: Recorder, spawned: bool) -> None:
    facts = out.facts
    forked_from = as_text(as_dict(record.get("forkedFrom")).get("sessionId"))
    out.inherit(bool(forked_from))
    parent = as_text(record.get("sessionId")) if spawned else forked_from
    facts.parent_id = parent or facts.parent_id
    if cwd := as_text(record.get("cwd")):
        out.work_in(cwd)
        branch = as_text(record.get("gitBranch"))
        if (named := None if branch in ("", "HEAD") else branch) != out.branch:
            out.record_branch(named)


def _user(record: Json, parts: list[Json], out: Recorder, spawned: bool) -> None:
    sent = "\n".join(required(part, "text", str) for part in parts if "text" in part)
    text = as_text(as_dict(record.get("systemPayload")).get("displayText")) or sent
    is_message = as_text(record.get("subtype")) in ("", "mid_turn_user_message")
    if not is_message or (not spawned and record.get("provenance") in _NOT_THE_PERSON):
        out.context(sent)
    elif spawned:  # the parent's words, which should not displace its description as the title
        out.add(Kind.USER, text)
        out.facts.fallback_title = out.facts.fallback_title or title_from(text)
    else:
        out.continue_turn()
        out.prompt(text, images=images_in(record, out.place))


def _assistant(record: Json, parts: list[Json], out: Recorder) -> None:
    out.use_model(as_text(record.get("model")))
    out.spend(_tokens(record.get("usageMetadata")))
    out.continue_turn()
    texts = [part for part in parts if "text" in part]
    out.reasoning("".join(as_text(part["text"]) for part in texts if part.get("thought")))
    reply = "".join(required(part, "text", str) for part in texts if not part.get("thought"))
    out.reply(reply)
    calls = [required(part, "functionCall", dict) for part in parts if "functionCall" in part]
    for call in calls:
        name = required(call, "name", str)
        add_call(out, TOOLBOX, as_text(call.get("id")), name, call.get("args"))
        if questions := as_dict(call.get("args")).get("questions"):
            out.state(State).offered = offered_answers(questions)
    if reply.strip() and not calls:
        out.complete()


def _tokens(usage: object) -> Tokens:
    """Some providers count thoughts among the candidates and some do not, so the total decides."""
    kinds = ("prompt", "candidates", "cachedContent", "total")
    prompt, candidates, cached, total = counts(usage, *(f"{kind}TokenCount" for kind in kinds))
    output = max(candidates, total - prompt) if prompt else candidates
    return by_kind_or_total(cache_within_input(prompt, output, cached), total)


def _results(record: Json, parts: list[Json], out: Recorder) -> None:
    state, output = out.state(State), ""
    for part in parts:
        if "functionResponse" in part:
            result = required(part, "functionResponse", dict)
            output = add_result(out, record, result, state.offered)
    if record.get("subtype") == "tool_loop_end":
        out.complete()
    elif as_dict(record.get("toolCallResult")).get("status") == "cancelled" and out.turn_is_open:
        state.retries.fail(out, Failure(Cause.STOPPED_BY_USER, output))


def _system(subtype: str, payload: Json, out: Recorder) -> None:
    if subtype == "custom_title":
        out.facts.title = title_from(required(payload, "customTitle", str))
    elif subtype == "chat_compression":
        summary = as_dicts(payload.get("compressedHistory"))[:1]
        out.divider(Divider.COMPACTION, "".join(texts_of(each.get("parts")) for each in summary))
    elif subtype == "slash_command":
        if payload.get("phase") != "result":
            command = as_text(payload.get("rawCommand"))
            if _GOAL.match(command):
                out.prompt(command.removeprefix("/goal").strip())
            else:
                out.context(command)
    elif subtype == "ui_telemetry":
        _telemetry(as_dict(payload.get("uiEvent")), out)
    elif not _PASSED_OVER.fullmatch(subtype):
        out.note_unread(f"system/{subtype}")


def _telemetry(event: Json, out: Recorder) -> None:
    retries = out.state(State).retries
    if event.get("event.name") != "qwen-code.api_error":
        return
    is_own = _OWN_PROMPT in (as_text(event.get("prompt_id")) or _OWN_PROMPT)
    if is_own and (out.turn_is_open or retries.last_error is not None):
        message = as_text(event.get("error_message"))
        cause = cause_of_error(message, as_int(event.get("status_code")))
        retries.fail(out, Failure(cause, message))
