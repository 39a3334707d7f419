"""Turns the lines of `events.jsonl` into events."""

import re
from collections.abc import Callable

from backscroll_scanner.model import Cause, Divider, Failure, Image, Status
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    as_time,
    required,
)
from backscroll_scanner.readers.copilot.state import REMEMBERED, State
from backscroll_scanner.readers.copilot.subagents import take_step
from backscroll_scanner.readers.copilot.tools import (
    DELEGATE,
    QUESTION,
    add_request,
    add_result,
    outcome_of,
)

# Copies of what other records say, the program's own prompt, and its bookkeeping.
_PASSED_OVER = re.compile(
    r"(hook|model|permission|skill|external_tool)\..+|system\.message"
    r"|assistant\.(turn_start|turn_end|intent|usage)|tool\.(execution_start|user_requested)"
    r"|session\.(auto_mode_resolved|compaction_start|handoff|idle|import_legacy|mode_changed"
    r"|permissions_changed|plan_changed|remote_steerable_changed|title_changed|truncation"
    r"|usage_checkpoint|usage_info|warning|workspace_file_changed)"
)
_LEFT_RUNNING = re.compile(
    r"(?:<command (?:with|started)[^<>]*shellId|\AAgent started in background with agent_id)"
    r": ([\w-]+)"
)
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


def take(out: Recorder, record: Json) -> None:
    kind, state = required(record, "type", str), out.state(State)
    _follow_approvals(kind, as_dict(record.get("data")), out)
    if kind not in _HANDLERS and not kind.startswith("subagent."):
        if not _PASSED_OVER.fullmatch(kind):
            out.note_unread(kind)
        return
    data = required(record, "data", dict)
    out.time = as_time(record.get("timestamp"))
    out.inherit(state.tail.offset < state.copied_until)
    agent_id = as_text(record.get("agentId"))
    if agent_id or data.get("parentToolCallId") or kind not in _HANDLERS:
        take_step(out, kind, agent_id, data)
    else:
        _HANDLERS[kind](data, out)


def _follow_approvals(kind: str, data: Json, out: Recorder) -> None:
    """A sub-agent's request counts too, since the same person must answer it."""
    facts, request = out.facts, as_text(data.get("requestId"))
    if kind == "permission.requested" and not data.get("resolvedByHook"):
        facts.open_approvals = [*facts.open_approvals, request][-REMEMBERED:]
    elif kind == "permission.completed":
        facts.open_approvals = [each for each in facts.open_approvals if each != request]
    elif kind in ("abort", "session.resume", "session.shutdown") or not out.turn_is_open:
        facts.open_approvals = []


def _start(data: Json, out: Recorder) -> None:
    out.facts.started_at = as_time(data.get("startTime")) or out.time
    state = out.state(State)
    state.meter.totals, state.model = {}, as_text(data.get("selectedModel"))
    _move(as_dict(data.get("context")), out)


def _resume(data: Json, out: Recorder) -> None:
    if not (data.get("alreadyInUse") or data.get("sessionWasActive")):
        out.state(State).meter.replied = 0  # no totals will hold what a killed process used
        _end_if_refused(out)
        if out.turn_is_open:
            now, out.time = out.time, None  # when it was killed is not recorded
            out.fail(Failure(Cause.KILLED))
            out.time = now
    _move(as_dict(data.get("context")), out)


def _shutdown(data: Json, out: Recorder) -> None:
    out.state(State).meter.take_totals(out, as_dict(data.get("modelMetrics")))
    _end_if_refused(out)


def _end_if_refused(out: Recorder) -> None:
    state = out.state(State)
    if state.refusal and out.turn_is_open:
        out.fail(Failure(Cause.STOPPED_BY_USER, state.refusal))
    state.refusal = ""


def _change_model(data: Json, out: Recorder) -> None:
    out.state(State).model = as_text(data.get("newModel"))


def _move(context: Json, out: Recorder) -> None:
    facts, state = out.facts, out.state(State)
    if cwd := as_text(context.get("cwd")):
        facts.cwd = state.cwd = state.cwd or cwd
        out.work_in(cwd)
    host, repository = as_text(context.get("repositoryHost")), as_text(context.get("repository"))
    if host and repository and cwd == state.cwd:
        facts.remote_url = f"https://{host}/{repository}"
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
    if out.place and as_text(data.get("mimeType")).startswith("image/"):
        remember(out.state(State).assets, as_text(data.get("assetId")), out.place, REMEMBERED)


def _user(data: Json, out: Recorder) -> None:
    state, text = out.state(State), required(data, "content", str)
    if as_text(data.get("source")) not in ("", "user") or data.get("isAutopilotContinuation"):
        out.context(text)
        return
    _end_if_refused(out)
    # Older versions do not say. A killed turn would have been ended by a resume.
    between_steps = "delivery" not in data and out.turn_is_open and not out.has_open_calls
    if between_steps or data.get("delivery") == "steering":
        out.continue_turn()
    else:
        out.begin_turn()
    state.retries = Retries()
    attached = (as_text(each.get("assetId")) for each in as_dicts(data.get("attachments")))
    images = tuple(Image(state.assets[asset]) for asset in attached if asset in state.assets)
    out.prompt(text, images=images + images_in(data, out.place))


def _assistant(data: Json, out: Recorder) -> None:
    text = "" if data.get("content") is None else required(data, "content", str)
    state = out.state(State)
    state.retries.go_on(out)
    state.refusal = ""
    out.continue_turn()
    out.use_model(as_text(data.get("model")) or ("" if state.model == "auto" else state.model))
    state.meter.take_reply(out, data)
    out.reasoning(as_text(data.get("reasoningText")))
    out.reply(text)
    requests = as_dicts(required(data, "toolRequests", list)) if data.get("toolRequests") else []
    state.questions = []
    for request in requests:
        call_id, name = required(request, "toolCallId", str), required(request, "name", str)
        if name == DELEGATE:
            remember(state.delegations, call_id, out.count, REMEMBERED)
        elif name == QUESTION:
            state.questions.append(call_id)
        add_request(out, call_id, name, request.get("arguments"))
    if not requests:
        out.complete()


def _result(data: Json, out: Recorder) -> None:
    state, outcome = out.state(State), outcome_of(data)
    if data.get("isUserRequested") is True:  # a `!` shell line
        out.context(outcome.output)
        return
    call_id = required(data, "toolCallId", str)
    position = add_result(out, call_id, outcome, is_answer=call_id in state.questions)
    if outcome.stops_the_turn:
        state.refusal = outcome.output
    # Later calls that wait for the same shell name it too.
    match = _LEFT_RUNNING.match(outcome.output) or _LEFT_RUNNING.search(outcome.output[-400:])
    if match and match[1] not in state.background:
        remember(state.background, match[1], position, REMEMBERED)


def _notification(data: Json, out: Recorder) -> None:
    """Join a background task's report to the call that began it."""
    about = as_dict(data.get("kind"))
    text = as_text(data.get("content")).strip()
    text = text.removeprefix("<system_notification>").removesuffix("</system_notification>").strip()
    task = as_text(about.get("shellId") or about.get("agentId"))
    if (position := out.state(State).background.pop(task, None)) is None:
        out.context(text)
        return
    out.extend(position, output=text)
    if (exit_code := as_int(about.get("exitCode"))) or about.get("status") == "failed":
        out.amend(position, status=Status.FAILED, exit_code=exit_code)


def _usage(data: Json, out: Recorder) -> None:
    usage = as_dict(data.get("usage"))
    out.use_model(as_text(usage.get("model")))
    out.state(State).meter.take_record(out, usage)


def _reasoning(data: Json, out: Recorder) -> None:
    out.reasoning(as_text(data.get("content")))


def _task_complete(data: Json, out: Recorder) -> None:
    if data.get("success") is not False:
        out.complete()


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
    "session.shutdown": _shutdown,
    "session.model_change": _change_model,
    "session.task_complete": _task_complete,
    "system.notification": _notification,
    "assistant.reasoning": _reasoning,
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
