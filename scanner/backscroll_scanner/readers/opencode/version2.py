"""Turns the messages of OpenCode 2 into events. Each has a type, and holds its own content."""

from backscroll_scanner.model import Cause, Divider, Failure, Image
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in, images_within
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    parse,
    required,
    texts_of,
)
from backscroll_scanner.readers.opencode.records import Header, Message
from backscroll_scanner.readers.opencode.tools import ToolUse
from backscroll_scanner.readers.opencode.transcript import Transcript, time_of

_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session.\n"
_INJECTED = ("system", "synthetic", "skill")
_PASSED_OVER = ("agent-switched", "model-switched")
_REFUSED_BY_RULE = "Permission denied"  # any other refusal's message is the person's reason
_CAUSES = {
    "aborted": Cause.STOPPED_BY_USER,
    "provider.auth": Cause.AUTH,
    "provider.quota": Cause.USAGE_LIMIT,
    "provider.rate-limit": Cause.RATE_LIMIT,
    "provider.timeout": Cause.NETWORK,
    "provider.transport": Cause.NETWORK,
}


class Version2(Transcript):
    def __init__(self, out: Recorder, header: Header) -> None:
        super().__init__(out, header)
        self._retries = Retries()
        self._is_between_steps = False

    def _take(self, message: Message, data: Json) -> None:
        out, kind = self._out, message.type
        if kind == "user":
            self._user(data)
        elif kind == "assistant":
            self._assistant(message, data)
        elif kind == "idle":
            self._idle(data)
        elif kind in _INJECTED:
            out.context(as_text(data.get("text")))
        elif kind == "shell":  # a `!` line
            output = as_text(as_dict(data.get("output")).get("output") or data.get("output"))
            out.context(f"! {as_text(data.get('command'))}\n{output}".rstrip())
        elif kind == "compaction":
            if data.get("status") not in ("running", "failed"):
                out.divider(Divider.COMPACTION, as_text(data.get("summary")))
        elif kind == "location-switched":
            for holder in (as_dict(data.get("previous")), data):
                if folder := as_text(as_dict(holder.get("location")).get("directory")):
                    out.work_in(folder)
        elif kind not in _PASSED_OVER:
            out.note_unread(f"session_message/{kind}")

    def _user(self, data: Json) -> None:
        out, text = self._out, required(data, "text", str)
        self._begin_turn(joins=self._is_between_steps)
        self._retries, self._is_between_steps = Retries(), True
        if out.facts.spawned:
            text = text.removeprefix(_SUBAGENT_PREAMBLE)
        out.prompt(text.strip(), images=images_in(data, out.place))

    def _assistant(self, message: Message, data: Json) -> None:
        out = self._out
        self._begin_model_call(as_text(as_dict(data.get("model")).get("id")), data.get("tokens"))
        self._retries.go_on(out)
        out.continue_turn()
        for record in message.parts:
            with skipping(out, record.file, record.id):
                out.place, item = record.place, as_dict(parse(record.data))
                self._item(item, images_in(item, out.place))
        out.place = message.record.place
        for item in [] if message.parts else as_dicts(data.get("content")):
            with skipping(out, message.record.file, message.record.id):
                self._item(item, images_within(item, data, out.place))
        self._note_changed(as_dict(data.get("snapshot")).get("files"))
        completed = time_of(data, "completed")
        out.time, self._is_between_steps = completed or out.time, completed is not None
        # Upgraded turns have no `idle` row, so their last message must end them.
        if error := as_dict(data.get("error")):
            self._retries.fail(out, self._failure_of(error))
        elif data.get("finish") not in (None, "tool-calls"):
            out.complete()

    def _item(self, item: Json, images: tuple[Image, ...]) -> None:
        if (kind := required(item, "type", str)) == "text":
            self._out.reply(required(item, "text", str))
        elif kind == "reasoning":
            self._out.reasoning(as_text(item.get("text")))
        elif kind == "tool":
            self._use_tool(_tool_use(item, images))
        else:
            self._out.note_unread(f"content/{kind}")

    def _idle(self, data: Json) -> None:
        out, outcome = self._out, data.get("outcome")
        if outcome == "succeeded":
            self._retries.go_on(out)
            out.complete()
        elif self._retries.last_error is None:  # else its last message has said why
            error = as_dict(data.get("error"))
            out.fail(self._failure_of({"type": "aborted"} if outcome == "interrupted" else error))
        self._retries, self._refusal = Retries(), ""

    def _failure_of(self, error: Json) -> Failure:
        kind, message = as_text(error.get("type")), as_text(error.get("message"))
        body = as_text(as_dict(error.get("response")).get("body"))
        cause = _CAUSES.get(kind) or cause_of_error(
            f"{message}\n{body}", as_int(error.get("status"))
        )
        if kind not in _CAUSES and kind.endswith("-limit"):  # of a plan or a budget
            cause = Cause.USAGE_LIMIT
        elif cause is Cause.UNKNOWN and kind.startswith("provider."):
            cause = Cause.PROVIDER_ERROR
        return self._failure(cause, message, (as_int(error.get("retryAfterMs")) or 0) / 1000)


def _tool_use(item: Json, images: tuple[Image, ...]) -> ToolUse:
    state = required(item, "state", dict)
    error = as_dict(state.get("error"))
    message, refused = as_text(error.get("message")), error.get("type") == "permission.rejected"
    return ToolUse(
        id=as_text(item.get("id")),
        name=required(item, "name", str),
        state=state,
        output=texts_of(state.get("content")),
        error=message,
        started_at=time_of(item, "ran") or time_of(item, "created"),
        ended_at=time_of(item, "completed"),
        images=images,
        aborted=error.get("type") == "aborted",
        refused=refused,
        reason=message
        if refused and not message.startswith((_REFUSED_BY_RULE, "The user "))
        else "",
    )
