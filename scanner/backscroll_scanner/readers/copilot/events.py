"""Turns the lines of `events.jsonl` into events."""

import re
from collections.abc import Callable

from msgspec import Struct, field

from backscroll_scanner.model import Cause, Divider, Failure, Image, Place, Tokens
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    as_time,
    readable,
    required,
)
from backscroll_scanner.readers.copilot.tools import add_request, add_result

_REMEMBERED_ASSETS = 32
# A name may hold anything, so the id is known by the words around it.
_FORKED_FROM = re.compile(r'Forked from (?:".*?" \()?([\w-]+)\)?(?: as |\.?\Z)', re.DOTALL)
_ERROR_TYPES = {
    "quota": Cause.USAGE_LIMIT,
    "rate_limit": Cause.RATE_LIMIT,
    "authentication": Cause.AUTH,
    "authorization": Cause.AUTH,
    "context_limit": Cause.CONTEXT_OVERFLOW,
}


class ForkFound(Exception):
    """All before this line was copied. Start over, with `copied_until` set."""


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    retries: Retries = field(default_factory=Retries)
    copied_until: int = 0
    cwd: str = ""
    assets: dict[str, Place] = {}  # images, which precede the message that attaches them


def take(out: Recorder, record: Json) -> None:
    kind, state = required(record, "type", str), out.state(State)
    if kind not in _HANDLERS:
        return
    data = required(record, "data", dict)
    # A sub-agent has no thread of its own to count its tokens.
    if (record.get("agentId") or data.get("parentToolCallId")) and kind != "session.usage_record":
        return
    out.time = as_time(record.get("timestamp"))
    out.inherit(state.tail.offset < state.copied_until)
    _HANDLERS[kind](data, out)


def _start(data: Json, out: Recorder) -> None:
    out.facts.started_at = as_time(data.get("startTime")) or out.time
    _move(as_dict(data.get("context")), out)


def _resume(data: Json, out: Recorder) -> None:
    if out.turn_is_open and not (data.get("alreadyInUse") or data.get("sessionWasActive")):
        now, out.time = out.time, None  # when it was killed is not recorded
        out.fail(Failure(Cause.KILLED))
        out.time = now
    _move(as_dict(data.get("context")), out)


def _move(context: Json, out: Recorder) -> None:
    facts, state = out.facts, out.state(State)
    if cwd := as_text(context.get("cwd")):
        facts.cwd = state.cwd = state.cwd or cwd
        facts.latest_cwd = cwd
    if cwd or "branch" in context:
        facts.commit = as_text(context.get("headCommit")) or None
        branch = as_text(context.get("branch"))
        out.overrule_branch(None, known=False)
        out.record_branch(None if branch == "HEAD" else branch)


def _info(data: Json, out: Recorder) -> None:
    if data.get("infoType") != "fork":
        return
    state = out.state(State)
    if match := _FORKED_FROM.match(as_text(data.get("message"))[:4000]):
        if state.tail.offset > state.copied_until:
            raise ForkFound
        out.facts.parent_id = match[1]


def _asset(data: Json, out: Recorder) -> None:
    assets = out.state(State).assets
    if out.place and as_text(data.get("mimeType")).startswith("image/"):
        assets[as_text(data.get("assetId"))] = out.place
        if len(assets) > _REMEMBERED_ASSETS:
            del assets[next(iter(assets))]


def _user(data: Json, out: Recorder) -> None:
    state, text = out.state(State), required(data, "content", str)
    if as_text(data.get("source")) not in ("", "user") or data.get("isAutopilotContinuation"):
        out.context(text)
        return
    if data.get("delivery") == "steering":
        out.continue_turn()
    else:
        out.begin_turn()
    state.retries = Retries()
    attached = (as_text(each.get("assetId")) for each in as_dicts(data.get("attachments")))
    images = tuple(Image(state.assets[asset]) for asset in attached if asset in state.assets)
    out.prompt(text, images=images + images_in(data, out.place))


def _assistant(data: Json, out: Recorder) -> None:
    text = "" if data.get("content") is None else required(data, "content", str)
    out.state(State).retries.go_on(out)
    out.continue_turn()
    out.use_model(as_text(data.get("model")))
    out.reasoning(as_text(data.get("reasoningText")))
    out.reply(text)
    requests = as_dicts(required(data, "toolRequests", list)) if data.get("toolRequests") else []
    for request in requests:
        call_id, name = required(request, "toolCallId", str), required(request, "name", str)
        add_request(out, call_id, name, request.get("arguments"))
    if not requests:
        out.complete()


def _result(data: Json, out: Recorder) -> None:
    if data.get("isUserRequested") is True:  # a `!` shell line
        out.context(readable(as_dict(data.get("result")).get("content")))
        return
    error = data.get("error")
    output = as_dict(data.get("result")).get("content") or as_dict(error).get("message") or error
    add_result(
        out,
        required(data, "toolCallId", str),
        readable(output),
        succeeded=data.get("success") is not False,
        exit_code=as_int(as_dict(data.get("shellExecution")).get("exitCode")),
    )


def _usage(data: Json, out: Recorder) -> None:
    """Cached tokens are part of `inputTokens`."""
    usage = as_dict(data.get("usage"))
    out.use_model(as_text(usage.get("model")))
    out.spend(
        Tokens(unsorted=sum(as_int(usage.get(key)) or 0 for key in ("inputTokens", "outputTokens")))
    )


def _compaction(data: Json, out: Recorder) -> None:
    if data.get("success") is not False:
        out.divider(Divider.COMPACTION, as_text(data.get("summaryContent")))


def _error(data: Json, out: Recorder) -> None:
    message = as_text(data.get("message"))
    cause = _ERROR_TYPES.get(as_text(data.get("errorType")))
    cause = cause or cause_of_error(message, as_int(data.get("statusCode")))
    out.state(State).retries.fail(out, Failure(cause, message))


def _abort(data: Json, out: Recorder) -> None:
    if out.turn_is_open:
        reason = as_text(data.get("reason"))
        out.fail(Failure(Cause.STOPPED_BY_USER if "user" in reason else Cause.KILLED, reason))


_HANDLERS: dict[str, Callable[[Json, Recorder], None]] = {
    "session.start": _start,
    "session.resume": _resume,
    "session.context_changed": _move,
    "session.info": _info,
    "session.binary_asset": _asset,
    "session.usage_record": _usage,
    "session.compaction_complete": _compaction,
    "session.error": _error,
    "user.message": _user,
    "assistant.message": _assistant,
    "tool.execution_complete": _result,
    "abort": _abort,
}
