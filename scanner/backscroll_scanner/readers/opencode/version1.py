"""Turns the messages of OpenCode 1 into events. Each is a role and a list of parts."""

from collections.abc import Iterator

from backscroll_scanner.model import Cause, Divider, Failure, Image
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_int,
    as_text,
    parse,
    readable,
    required,
)
from backscroll_scanner.readers.opencode.records import Message, Record
from backscroll_scanner.readers.opencode.tools import ToolUse
from backscroll_scanner.readers.opencode.transcript import Transcript, time_of

_SHELL_LINE = "The following tool was executed by the user"
_CAUSES = {
    "MessageAbortedError": Cause.STOPPED_BY_USER,
    "ProviderAuthError": Cause.AUTH,
    "ContextOverflowError": Cause.CONTEXT_OVERFLOW,
}
_READ = ("text", "reasoning", "tool", "file", "patch", "subtask")
_PASSED_OVER = ("step-start", "step-finish", "snapshot", "compaction", "agent", "retry")

_Parts = list[tuple[Record, Json]]


class Version1(Transcript):
    _after_shell_line = False
    _busy_until = 0.0  # when the latest model call ended

    def _take(self, message: Message, data: Json) -> None:
        role, parts = required(data, "role", str), list(self._parts(message))
        if role == "user":
            self._user(parts)
        elif role == "assistant":
            self._assistant(data, parts)
        else:
            self._out.note_unread(f"message/{role}")

    def _parts(self, message: Message) -> Iterator[tuple[Record, Json]]:
        for record in message.parts:
            with skipping(self._out, record.file, record.id):
                part = as_dict(parse(record.data))
                if (kind := required(part, "type", str)) in ("text", "reasoning"):
                    required(part, "text", str)
                if kind in _READ:
                    yield record, part
                elif kind not in _PASSED_OVER:
                    self._out.note_unread(f"part/{kind}")

    def _user(self, parts: _Parts) -> None:
        out = self._out
        typed = [(record, text) for record, part in parts if (text := _typed_in(part))]
        injected = "\n".join(
            as_text(part.get("text")) for _, part in parts if part.get("synthetic")
        )
        images: tuple[Image, ...] = ()
        for record, part in parts:
            images += images_in(part, record.place)
        self._after_shell_line = not typed and injected.startswith(_SHELL_LINE)
        if self._after_shell_line:
            return
        if typed or images:
            self._begin_turn(joins=(out.time or 0) <= self._busy_until)
            out.place = typed[0][0].place if typed else out.place
            out.prompt("\n".join(text for _, text in typed), images=images)
        out.context(injected)

    def _assistant(self, data: Json, parts: _Parts) -> None:
        out, error, place = self._out, as_dict(data.get("error")), self._out.place
        if self._after_shell_line:
            self._after_shell_line = False
            out.context("\n".join(_shell_line(part) for _, part in parts if part["type"] == "tool"))
            return
        self._begin_model_call(as_text(data.get("modelID")), data.get("tokens"))
        if folder := as_text(as_dict(data.get("path")).get("cwd")):
            out.work_in(folder)
        if is_summary := data.get("summary") is True:
            text = "\n".join(part["text"] for _, part in parts if part["type"] == "text")
            if not error:
                out.divider(Divider.COMPACTION, text)
        else:
            out.continue_turn()
            self._steps(parts, aborted=error.get("name") == "MessageAbortedError")
        completed = time_of(data, "completed")
        out.time, out.place, self._busy_until = completed or out.time, place, completed or 0.0
        if error:
            out.fail(self._failure_of(error))
        elif not is_summary and _is_final(data, parts):
            out.complete()

    def _steps(self, parts: _Parts, *, aborted: bool) -> None:
        out = self._out
        for record, part in parts:
            out.time, out.place = time_of(part, "start") or out.time, record.place
            if part["type"] == "text":
                (out.context if part.get("synthetic") else out.reply)(part["text"])
            elif part["type"] == "reasoning":
                out.reasoning(part["text"])
            elif part["type"] == "patch":
                self._note_changed(part.get("files"))
            elif part["type"] == "tool":
                with skipping(out, record.file, record.id):
                    self._use_tool(_tool_use(record, part, aborted=aborted))

    def _failure_of(self, error: Json) -> Failure:
        name, data = as_text(error.get("name")), as_dict(error.get("data"))
        message = as_text(data.get("message")) or name
        recorded = f"{message}\n{as_text(data.get('responseBody'))}"
        cause = _CAUSES.get(name) or cause_of_error(recorded, as_int(data.get("statusCode")))
        wait = as_int(as_dict(data.get("responseHeaders")).get("retry-after"))
        return self._failure(cause, message, wait)


def _typed_in(part: Json) -> str:
    if part["type"] == "subtask":  # a command that runs in a sub-agent
        command = as_text(part.get("command"))
        return f"/{command}" if command else as_text(part.get("prompt"))
    is_typed = part["type"] == "text" and not (part.get("synthetic") or part.get("ignored"))
    return part["text"].strip() if is_typed else ""


def _is_final(message: Json, parts: _Parts) -> bool:
    """The first versions recorded no `finish`."""
    if "finish" not in message and time_of(message, "completed"):
        return bool(parts) and parts[-1][1]["type"] != "tool"
    return message.get("finish") not in (None, "tool-calls")


def _tool_use(record: Record, part: Json, *, aborted: bool) -> ToolUse:
    state = required(part, "state", dict)
    return ToolUse(
        id=as_text(part.get("callID")),
        name=required(part, "tool", str),
        state=state,
        output=readable(state.get("output")),
        error=readable(state.get("error")),
        started_at=time_of(state, "start"),
        ended_at=time_of(state, "end"),
        images=images_in(part, record.place),
        aborted=aborted and state.get("status") != "error",
    )


def _shell_line(part: Json) -> str:
    """Give a command that the person ran with `!`, and its output."""
    state = as_dict(part.get("state"))
    command = as_text(as_dict(state.get("input")).get("command"))
    return f"! {command}\n{as_text(state.get('output'))}".rstrip()
