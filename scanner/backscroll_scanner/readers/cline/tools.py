"""Cline's tools, of which one call may hold several operations, and what their results say."""

import re
import shlex

from backscroll_scanner.model import Action, EventDetails, FileChange
from backscroll_scanner.reader_kit.diffs import diff_of
from backscroll_scanner.reader_kit.outcomes import add_outcome, add_typed_answers, offered_answers
from backscroll_scanner.reader_kit.patches import changes_in_patch
from backscroll_scanner.reader_kit.plans import questions_text
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_list,
    as_text,
    embedded,
    readable,
    texts_of,
)

SUBMIT = "submit_and_exit"

_QUESTION = "ask_question"
_TOOLBOX: Toolbox = {
    "spawn_agent": (Action.DELEGATE, "task"),
    "skills": (Action.OTHER, "skill"),
    SUBMIT: (Action.OTHER, "summary"),
}
# By tool: what it does, and the argument that lists its operations.
_BATCHES: Toolbox = {
    "run_commands": (Action.RUN, "commands"),
    "read_files": (Action.READ, "files"),
    "search_codebase": (Action.SEARCH, "queries"),
    "fetch_web_content": (Action.WEB, "requests"),
}
_OTHER_SPELLINGS = ("file_paths", "paths")
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})")
_REFUSAL = re.compile(
    r"User denied the tool|The user denied this edit|Denied by (\w+ )?user"
    r"|Tool execution was cancelled because the user"
    r'|Tool "[^"]*" (was denied|was not approved|is disabled by policy|requires approval)'
)
_FEEDBACK = re.compile(r"<feedback>(.*)</feedback>", re.DOTALL)


def describe(name: str, arguments: object, folder: str | None) -> Call:
    named = as_dict(arguments)
    if name in _BATCHES:
        action, key = _BATCHES[name]
        listed = next((named[k] for k in (key, *_OTHER_SPELLINGS) if k in named), arguments)
        return Call("\n".join(map(_subject, as_list(listed) or [listed])), action)
    if name == "editor" and (path := as_text(named.get("path"))):
        diff = diff_of(as_text(named.get("old_text")), as_text(named.get("new_text")))
        return Call(path, Action.EDIT, changes=(FileChange(path, diff),))
    if name == "apply_patch":
        patch = as_text(named.get("input")) or as_text(arguments)
        return Call(patch, Action.EDIT, changes=changes_in_patch(patch, folder))
    if name == _QUESTION and (question := questions_text([named])):
        return Call(question)
    return describe_call(_TOOLBOX, name, arguments)


def add_result(out: Recorder, result: Json, use: Json, details: EventDetails) -> bool:
    """Join a result to its `use`, and say whether it failed. Few failures have `is_error`."""
    is_error, content = result.get("is_error") is True, result.get("content")
    operations = [_operation(each, is_error) for each in as_list(content) or [content]]
    failures = [each for each in operations if each.get("success") is False]
    error = next((as_text(each.get("error")) for each in failures), "")
    output = "\n\n".join(filter(None, (_text(each, len(operations) > 1) for each in operations)))
    if use.get("name") == "editor":  # its diff is among the call's changes
        output = output.partition("\n```diff\n")[0]
    if exit_code := _EXIT_CODE.search(error):
        details["exit_code"] = int(exit_code[1])
    details["declined"] = declined = bool(_REFUSAL.match(error))
    reason = match[1] if declined and (match := _FEEDBACK.search(error)) else ""
    call_id, failed = as_text(result.get("tool_use_id")), is_error or bool(failures)
    name = "" if use else as_text(result.get("name"))
    add_outcome(out, call_id, output, failed=failed, name=name, reason=reason, **details)
    if use.get("name") == _QUESTION and not failed:
        add_typed_answers(out, [output], offered_answers([use.get("input")]))
    return failed


def _subject(operation: object) -> str:
    named = as_dict(operation)
    if command := as_text(named.get("command") or named.get("cmd")):
        return " ".join((command, *(shlex.quote(readable(a)) for a in as_list(named.get("args")))))
    return as_text(named.get("path") or named.get("url")) or readable(operation)


def _operation(item: object, is_error: bool) -> Json:
    """Give any form of result as `query`, `result`, `error` and `success`."""
    if as_dict(item).get("type") in ("text", "image", "file"):
        item = as_dict(item).get("text") or as_dict(item).get("content")
    named = embedded(item)
    if "success" in named and named.keys() & {"result", "error"}:
        return named
    if is_error:
        return {"success": False, "error": readable(named.get("error") or item)}
    return {"result": named.get("text") or item}  # a sub-agent's report is its `text`


def _text(operation: Json, is_one_of_many: bool) -> str:
    result, error = operation.get("result"), readable(operation.get("error"))
    parts = [part for part in as_list(result) if as_dict(part).get("type") in ("text", "image")]
    text = texts_of(parts) if parts else readable(result)
    heading = f"› {query}" if is_one_of_many and (query := operation.get("query")) else ""
    return "\n".join(filter(None, (heading, text, "" if error in text else error)))
