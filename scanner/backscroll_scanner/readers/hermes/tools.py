"""Hermes's tools, and what their results say."""

import json
import re
from contextlib import suppress

from msgspec import Struct

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.plans import todo_list
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import Json, as_int, as_list, as_text, embedded, readable

TOOLBOX: Toolbox = {
    "terminal": (Action.RUN, "command"),
    "execute_code": (Action.OTHER, "code"),
    "read_file": (Action.READ, "path"),
    "write_file": (Action.EDIT, "path"),
    "patch": (Action.EDIT, "path"),
    "search_files": (Action.SEARCH, "pattern"),
    "session_search": (Action.SEARCH, "query"),
    "web_search": (Action.WEB, "query"),
    "web_extract": (Action.WEB, ""),
    "browser_navigate": (Action.WEB, "url"),
    "delegate_task": (Action.DELEGATE, "goal"),
}

_WRAPPER_START, _WRAPPER_END = "<untrusted_tool_result", "</untrusted_tool_result>"
_OBJECT_START = re.compile(r"(?:^|>)\s*(\{)", re.MULTILINE)
_FILE_LINES = re.compile(r"^--- .*\n\+\+\+ (?:b/)?(.*)\n", re.MULTILINE)


class Outcome(Struct, frozen=True):
    output: str
    failed: bool = False
    exit_code: int | None = None
    changes: tuple[FileChange, ...] = ()
    declined: bool = False
    answer: str = ""  # to a question
    offered: tuple[str, ...] = ()


def outcome_of(text: str) -> Outcome:
    result, notes = _split(text)
    if not result:
        return Outcome(text)
    exit_code, error = as_int(result.get("exit_code")), result.get("error")
    failed = bool(exit_code or error or result.get("success") is False)
    answer = as_text(result.get("user_response"))
    body = answer or todo_list(result.get("todos")) or result.get("output", result.get("content"))
    shown = [body, readable(error or None)] if isinstance(body, str) else [readable(result)]
    return Outcome(
        "\n".join(filter(None, (*shown, notes))),
        failed,
        exit_code,
        _patched(result),
        declined=result.get("status") == "blocked" or as_text(error).startswith("BLOCKED"),
        answer=answer,
        offered=tuple(map(as_text, as_list(result.get("choices_offered")))),
    )


def _split(text: str) -> tuple[Json, str]:
    """Give a result's JSON object, and the notes that follow it."""
    if text.startswith(_WRAPPER_START) and (start := _OBJECT_START.search(text)):
        text = text[start.start(1) :].replace(_WRAPPER_END, "")
    if not (text := text.strip()).startswith("{"):
        return {}, ""
    if result := embedded(text):
        return result, ""
    with suppress(ValueError, RecursionError):
        end = json.JSONDecoder().raw_decode(text)[1]
        return embedded(text[:end]), text[end:].strip()
    return {}, ""


def _patched(result: Json) -> tuple[FileChange, ...]:
    _, *pieces = _FILE_LINES.split(as_text(result.get("diff")))
    diffs = dict(zip(pieces[::2], pieces[1::2], strict=True))
    paths = diffs or filter(None, map(as_text, as_list(result.get("files_modified"))))
    return tuple(FileChange(path, diffs.get(path, "")) for path in paths if path != "/dev/null")
