"""Turns one OpenCode session's messages into events."""

import re
from collections.abc import Iterator

from backscroll_scanner.model import Cause, Divider, Failure, Image, Place, Tokens
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_int,
    as_list,
    as_text,
    as_time,
    parse,
    required,
)
from backscroll_scanner.readers.opencode.records import Message, Record, Session
from backscroll_scanner.readers.opencode.tools import add_tool_part, shell_line

_PLACEHOLDER_TITLE = re.compile(r"(New|Child) session - \d{4}-\S+")
_SHELL_LINE = "The following tool was executed by the user"
_REFUSED = "The user rejected permission"
_CAUSES = {
    "MessageAbortedError": Cause.STOPPED_BY_USER,
    "ProviderAuthError": Cause.AUTH,
    "ContextOverflowError": Cause.CONTEXT_OVERFLOW,
}

_Parts = list[tuple[Record, Json]]


class Transcript:
    def __init__(self, out: Recorder, session: Session) -> None:
        self._out, self._session = out, session
        self._after_shell_line = False
        self._busy_until = 0.0  # when the latest model call ended
        self._refusal = ""  # of a permission, in the latest model call
        self._files_changed: dict[str, None] = {}  # in this turn, by any means

    def write(self, messages: list[Message]) -> None:
        session, facts = self._session, self._out.facts
        facts.title = "" if _PLACEHOLDER_TITLE.fullmatch(session.title) else session.title
        facts.cwd, facts.started_at = session.directory, session.created_at
        facts.parent_id, facts.spawned = session.parent_id, session.parent_id is not None
        facts.archived, facts.headless = session.archived, session.headless
        facts.hidden = not messages
        ids = [message.record.id for message in messages]
        live = ids.index(session.undone_from) if session.undone_from in ids else len(ids)
        self._messages(messages[:live])
        if live < len(messages):
            self._undo(messages[live:])

    def _messages(self, messages: list[Message]) -> None:
        for message in messages:
            with skipping(self._out, message.record.file, message.record.id):
                self._message(message)
        self._end_if_refused()

    def _undo(self, messages: list[Message]) -> None:
        out = self._out
        out.begin_turn()  # so that the turn before keeps its own end
        start = out.count
        self._messages(messages)
        out.undo(start, out.divider(Divider.ROLLBACK, "Taken back with /undo"))
        if out.turn_is_open:  # what was taken back showed nothing
            out.complete()

    def _message(self, message: Message) -> None:
        out, data = self._out, as_dict(parse(message.record.data))
        role = required(data, "role", str)
        out.time = as_time(as_dict(data.get("time")).get("created")) or out.time
        out.place = message.record.place
        # A fork names no parent, but the messages that it copied are older than itself.
        out.inherit(0 < (out.time or 0) < (self._session.created_at or 0))
        parts = list(self._parts(message))
        if role == "user":
            self._user(parts)
        elif role == "assistant":
            self._assistant(data, parts, message.record.place)

    def _parts(self, message: Message) -> Iterator[tuple[Record, Json]]:
        for record in message.parts:
            with skipping(self._out, record.file, record.id):
                part = as_dict(parse(record.data))
                if required(part, "type", str) in ("text", "reasoning"):
                    required(part, "text", str)
                yield record, part

    def _user(self, parts: _Parts) -> None:
        out = self._out
        texts = [(record, part) for record, part in parts if part["type"] == "text"]
        typed = [
            (record, part["text"].strip()) for record, part in texts if not part.get("synthetic")
        ]
        injected = "\n".join(part["text"] for _, part in texts if part.get("synthetic"))
        images: tuple[Image, ...] = ()
        for record, part in parts:
            images += images_in(part, record.place)
        self._after_shell_line = not typed and injected.startswith(_SHELL_LINE)
        if self._after_shell_line:
            return
        if typed or images:
            self._begin_turn()
            out.place = typed[0][0].place if typed else out.place
            out.prompt("\n".join(text for _, text in typed), images=images)
        out.context(injected)

    def _begin_turn(self) -> None:
        self._end_if_refused()
        # A prompt that is sent while the model works joins the turn.
        if not self._out.turn_is_open or (self._out.time or 0) > self._busy_until:
            self._out.begin_turn()
            self._files_changed.clear()

    def _assistant(self, data: Json, parts: _Parts, place: Place) -> None:
        out, error = self._out, as_dict(data.get("error"))
        if self._after_shell_line:
            self._after_shell_line = False
            out.context("\n".join(shell_line(part) for _, part in parts if part["type"] == "tool"))
            return
        out.use_model(as_text(data.get("modelID")))
        out.spend(Tokens(unsorted=_tokens(as_dict(data.get("tokens")))))
        if is_summary := data.get("summary") is True:
            text = "\n".join(part["text"] for _, part in parts if part["type"] == "text")
            if not error:
                out.divider(Divider.COMPACTION, text)
        else:
            out.continue_turn()
            self._steps(parts, aborted=error.get("name") == "MessageAbortedError")
        completed = as_time(as_dict(data.get("time")).get("completed"))
        out.time, out.place, self._busy_until = completed or out.time, place, completed or 0.0
        if error:
            out.fail(self._failure(error))
        elif not is_summary and data.get("finish") not in (None, "tool-calls"):
            out.complete()

    def _steps(self, parts: _Parts, *, aborted: bool) -> None:
        out, self._refusal = self._out, ""
        for record, part in parts:
            out.place = record.place
            out.time = as_time(as_dict(part.get("time")).get("start")) or out.time
            if part["type"] == "text":
                (out.context if part.get("synthetic") else out.reply)(part["text"])
            elif part["type"] == "reasoning":
                out.reasoning(part["text"])
            elif part["type"] == "patch":
                paths = filter(None, map(as_text, as_list(part.get("files"))))
                self._files_changed.update(dict.fromkeys(paths))
            elif part["type"] == "tool":
                with skipping(out, record.file, record.id):
                    add_tool_part(out, part, aborted=aborted)
                    if _REFUSED in (error := as_text(part["state"].get("error"))):
                        self._refusal = error

    def _end_if_refused(self) -> None:
        if self._refusal and self._out.turn_is_open:
            self._out.fail(Failure(Cause.STOPPED_BY_USER, self._refusal))
        self._refusal = ""

    def _failure(self, error: Json) -> Failure:
        name, data = as_text(error.get("name")), as_dict(error.get("data"))
        message = as_text(data.get("message")) or name
        recorded = f"{message}\n{as_text(data.get('responseBody'))}"
        wait = as_text(as_dict(data.get("responseHeaders")).get("retry-after"))
        now = self._out.time
        return Failure(
            _CAUSES.get(name) or cause_of_error(recorded, as_int(data.get("statusCode"))),
            message,
            resets_at=now + int(wait) if now and wait.isdecimal() and len(wait) < 9 else None,
            files_changed=tuple(self._files_changed),
        )


def _tokens(tokens: Json) -> int:
    cache = as_dict(tokens.get("cache"))
    counts = [tokens.get(name) for name in ("input", "output", "reasoning")]
    counts += [cache.get("read"), cache.get("write")]
    return as_int(tokens.get("total")) or sum(as_int(count) or 0 for count in counts)
