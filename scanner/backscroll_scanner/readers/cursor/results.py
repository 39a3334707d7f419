"""A call of the editor's database, which unlike a transcript's has a result."""

import difflib
import sqlite3
from collections.abc import Iterator

from backscroll_scanner.model import Action, EventDetails, FileChange
from backscroll_scanner.reader_kit.diffs import diff_of, structured_hunks
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_text,
    embedded,
    readable,
)
from backscroll_scanner.reader_kit.whole_calls import add_whole_call
from backscroll_scanner.readers.cursor import database
from backscroll_scanner.readers.cursor.tools import describe

_UNDER_WAY = ("loading", "running", "cancelled")
_TEXTS = ("output", "contents", "resultForModel", "markdown", "result")
_FINDINGS = ("file", "relativeWorkspacePath", "relPath", "content", "contents", "message")
_CONTENT = "composer.content."
_MOST_COMPARED_LINES = 5000  # matching lines up takes more than linear time


def add_stored_call(out: Recorder, stored: Json, connection: sqlite3.Connection) -> None:
    name, status = as_text(stored.get("name")), stored.get("status")
    raw, result = stored.get("rawArgs"), embedded(stored.get("result"))
    call = describe(name, embedded(raw) or embedded(stored.get("params")) or raw, out.facts.cwd)
    declined = stored.get("userDecision") == "rejected" or result.get("rejected") is True
    if status in _UNDER_WAY and not (result or declined):
        call.add_to(out, "", name)
        return
    if not out.facts.cwd and (searched := as_dict(result.get("success")).get("workspaceResults")):
        out.facts.cwd = next(iter(as_dict(searched)), None)
    details = EventDetails(declined=declined)
    failed = "error" in (status, as_dict(stored.get("additionalData")).get("status"))
    if call.action is Action.RUN:
        details["exit_code"] = as_int(result.get("exitCodeV2", result.get("exitCode")))
    details["outcome_unknown"] = not (failed or declined or status == "completed")
    if len(call.changes) == 1 and (diff := _recorded_diff(result, connection)):
        details["changes"] = (FileChange(call.changes[0].path, diff),)
    output = _error(stored) or _output(stored, is_edit=call.action is Action.EDIT)
    add_whole_call(out, name, call, output, failed=failed, **details)


def _error(stored: Json) -> str:
    error = embedded(stored.get("error"))
    words = error.get("clientVisibleErrorMessage") or error.get("modelVisibleErrorMessage")
    return readable(words or stored.get("error") or None)


def _output(stored: Json, *, is_edit: bool) -> str:
    result = embedded(stored.get("result"))
    if text := next((result[key] for key in _TEXTS if isinstance(result.get(key), str)), ""):
        return str(text)
    if is_edit or "rejected" in result:
        return ""
    return "\n".join(_findings(result)) or readable(result or stored.get("result") or None)


def _findings(result: object) -> Iterator[str]:
    """Each search has a nesting of its own, around the same few kinds of text."""
    pairs = result.items() if isinstance(result, dict) else enumerate(as_list(result))
    for key, value in pairs:
        if isinstance(value, str) and key in _FINDINGS:
            yield value
        else:
            yield from _findings(value)


def _recorded_diff(result: Json, connection: sqlite3.Connection) -> str:
    if chunks := as_dicts(as_dict(result.get("diff")).get("chunks")):
        return structured_hunks([chunk | {"lines": _lines(chunk)} for chunk in chunks])
    keys = [as_text(result.get(key)) for key in ("beforeContentId", "afterContentId")]
    old, new = (
        decoded(database.value_of(connection, key)) if key.startswith(_CONTENT) else ""
        for key in keys
    )
    if not new or max(old.count("\n"), new.count("\n")) > _MOST_COMPARED_LINES:
        return new and diff_of(old, new)
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))
    return "".join(f"{line}\n" for line in lines[2:])


def _lines(chunk: Json) -> list[str]:
    """Each has a blank after its sign."""
    return [line[:1] + line[2:] for line in as_text(chunk.get("diffString")).split("\n")]
