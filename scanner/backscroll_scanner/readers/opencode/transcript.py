"""What is the same in both versions, when a thread's messages are turned into events."""

import re
from abc import ABC, abstractmethod

from backscroll_scanner.model import Cause, Divider, Failure, Tokens
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.tokens import by_kind_or_total, counts
from backscroll_scanner.reader_kit.values import Json, as_dict, as_list, as_text, as_time, parse
from backscroll_scanner.readers.opencode.records import Header, Message
from backscroll_scanner.readers.opencode.tools import ToolUse, add_tool_use

_PLACEHOLDER_TITLE = re.compile(r"(New|Child) session - \d{4}-\S+")


class Transcript(ABC):
    def __init__(self, out: Recorder, header: Header) -> None:
        self._out, self._header = out, header
        self._refusal = ""  # of a permission, in the latest model call
        self._files_changed: dict[str, None] = {}  # in this turn, by any means

    def write(self, messages: list[Message]) -> None:
        out, header, facts = self._out, self._header, self._out.facts
        facts.title = "" if _PLACEHOLDER_TITLE.fullmatch(header.title) else header.title
        facts.cwd = facts.latest_cwd = header.directory
        facts.parent_id = header.parent_id or header.forked_from
        facts.spawned, facts.started_at = header.parent_id is not None, header.created_at
        facts.archived, facts.headless = header.archived, header.headless
        ids = [message.record.id for message in messages]
        live = ids.index(header.undone_from) if header.undone_from in ids else len(ids)
        self._messages(messages[:live])
        if live < len(messages):
            self._undo(messages[live:])
        facts.hidden, facts.latest_cwd = not out.count, header.directory

    @abstractmethod
    def _take(self, message: Message, data: Json) -> None: ...

    def _messages(self, messages: list[Message]) -> None:
        out = self._out
        for message in messages:
            with skipping(out, message.record.file, message.record.id):
                data = as_dict(parse(message.record.data))
                out.time, out.place = time_of(data, "created") or out.time, message.record.place
                # The messages that a fork copied are older than itself.
                out.inherit(0 < (out.time or 0) < (self._header.created_at or 0))
                self._take(message, data)
        self._end_if_refused()

    def _undo(self, messages: list[Message]) -> None:
        out = self._out
        out.begin_turn()  # so that the turn before keeps its own end
        start = out.count
        self._messages(messages)
        out.undo(start, out.divider(Divider.ROLLBACK, "Taken back with /undo"))
        if out.turn_is_open:  # what was taken back showed nothing
            out.complete()

    def _begin_turn(self, *, joins: bool) -> None:
        """A prompt that is sent while the model works `joins` the turn."""
        self._end_if_refused()
        if not (joins and self._out.turn_is_open):
            self._out.begin_turn()
            self._files_changed.clear()

    def _begin_model_call(self, model: str, tokens: object) -> None:
        self._refusal = ""
        self._out.use_model(model)
        self._out.spend(_tokens(tokens))

    def _use_tool(self, use: ToolUse) -> None:
        add_tool_use(self._out, use)
        if use.stops_the_turn:
            self._refusal = use.error

    def _note_changed(self, paths: object) -> None:
        self._files_changed.update(dict.fromkeys(filter(None, map(as_text, as_list(paths)))))

    def _failure(self, cause: Cause, message: str, wait: float | None = None) -> Failure:
        now = self._out.time
        resets_at = as_time(now + wait) if now and wait and wait < 1e8 else None
        return Failure(cause, message, resets_at, files_changed=tuple(self._files_changed))

    def _end_if_refused(self) -> None:
        if self._refusal and self._out.turn_is_open:
            self._out.fail(Failure(Cause.STOPPED_BY_USER, self._refusal))
        self._refusal = ""


def time_of(holder: Json, name: str) -> float | None:
    return as_time(as_dict(holder.get("time")).get(name))


def _tokens(stored: object) -> Tokens:
    input, output, reasoning, total = counts(stored, "input", "output", "reasoning", "total")
    tokens = Tokens(input, output, *counts(as_dict(stored).get("cache"), "read", "write"))
    # Some versions count reasoning within the output, which only the total tells.
    if tokens.total != total:
        tokens += Tokens(output=reasoning)
    return by_kind_or_total(tokens, total)
