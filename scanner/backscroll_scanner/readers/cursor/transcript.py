"""Turns a transcript's records into events. It has no results, times, models or tokens."""

import re

from msgspec import Struct, field

from backscroll_scanner.model import Cause, Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    readable,
    required,
    texts_of,
)
from backscroll_scanner.reader_kit.whole_calls import add_whole_call
from backscroll_scanner.readers.cursor.folders import folder_named_in
from backscroll_scanner.readers.cursor.prompts import add_prompt
from backscroll_scanner.readers.cursor.tools import describe

_HIDDEN_REASONING = re.compile(r"^\[REDACTED\]$|\[REDACTED\]\s*\Z", re.MULTILINE)
_STOPPED = re.compile(r"abort|cancel|interrupt", re.IGNORECASE)


class State(Struct):
    tail: Tail = field(default_factory=Tail)
    side: bytes = b""  # as it was when the reading began


class Transcript:
    def __init__(self, out: Recorder, slug: str) -> None:
        self._out, self._slug = out, slug

    def take(self, record: Json) -> None:
        role = record.get("role")
        if role in ("user", "assistant"):
            content = required(record, "message", dict).get("content")
            if role == "user":
                self._find_folder(texts_of(content))
                add_prompt(self._out, texts_of(content))
                self._out.time = None  # a prompt may say its time, but nothing else does
            else:
                self._assistant(as_dicts(content) or [{"type": "text", "text": content}])
        elif record.get("type") == "turn_ended":
            self._end(as_text(record.get("status")), readable(record.get("error")))
        else:
            self._out.note_unread(as_text(role or record.get("type")))

    def _assistant(self, blocks: list[Json]) -> None:
        out = self._out
        out.continue_turn()
        for block in blocks:
            kind = as_text(block.get("type"))
            if kind == "text":
                out.reply(_HIDDEN_REASONING.sub("", as_text(block.get("text"))).strip())
            elif kind == "thinking":
                out.reasoning(as_text(block.get("thinking")))
            elif kind == "tool_use":
                self._call(as_text(block.get("name")), block.get("input"), block.get("output"))
            else:
                out.note_unread(f"content/{kind}")
        if not any(block.get("type") == "tool_use" for block in blocks):
            out.end_unrecorded()

    def _call(self, name: str, arguments: object, output: object) -> None:
        for value in as_dict(arguments).values():
            self._find_folder(as_text(value))
        call = describe(name, arguments, self._out.facts.cwd)
        add_whole_call(self._out, name, call, as_text(output), outcome_unknown=True)

    def _find_folder(self, text: str) -> None:
        facts = self._out.facts
        facts.cwd = facts.cwd or folder_named_in(text, self._slug)

    def _end(self, status: str, error: str) -> None:
        if status in ("success", "completed"):
            self._out.complete()
        elif _STOPPED.match(status) or error.lower().startswith("user aborted"):
            self._out.fail(Failure(Cause.STOPPED_BY_USER, error))
        elif status == "error":
            self._out.fail(Failure(cause_of_error(error), error))
        else:
            self._out.end_unrecorded()
