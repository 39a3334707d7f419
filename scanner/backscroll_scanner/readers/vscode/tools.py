"""A tool's invocation as VS Code shows it, joined to its arguments and result if those are kept."""

import re
from urllib.parse import unquote

from backscroll_scanner.model import Action, EventDetails, FileChange
from backscroll_scanner.places import base_name
from backscroll_scanner.reader_kit.diffs import diff_of
from backscroll_scanner.reader_kit.patches import changes_in_patch
from backscroll_scanner.reader_kit.plans import todo_list
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_number,
    as_text,
    embedded,
)
from backscroll_scanner.reader_kit.whole_calls import add_whole_call
from backscroll_scanner.reader_kit.workspaces import Uri
from backscroll_scanner.readers.vscode.rounds import Rounds, model_name

_TOOLBOX: Toolbox = {
    "run_in_terminal": (Action.RUN, "command"),
    "read_file": (Action.READ, "filePath"),
    "list_dir": (Action.READ, "path"),
    "create_file": (Action.EDIT, "filePath"),
    "replace_string_in_file": (Action.EDIT, ""),
    "multi_replace_string_in_file": (Action.EDIT, ""),
    "insert_edit_into_file": (Action.EDIT, ""),
    "edit_notebook_file": (Action.EDIT, ""),
    "apply_patch": (Action.EDIT, ""),
    "grep_search": (Action.SEARCH, "query"),
    "file_search": (Action.SEARCH, "query"),
    "semantic_search": (Action.SEARCH, "query"),
    "fetch_webpage": (Action.WEB, ""),
    "runSubagent": (Action.DELEGATE, "prompt"),
}
_DENIED, _SKIPPED = 0, 5
_EXIT_CODE = re.compile(r"^Command exited with code (-?\d{1,10})\s*\Z", re.MULTILINE)
_FAILURE = re.compile(r"ERROR\b|Applying patch failed|String replacement failed")
_FILE_LINK = re.compile(r"\[\]\(([^()\s]+)\)")


def add_invocation(
    out: Recorder, item: Json, rounds: Rounds, *, is_over: bool
) -> tuple[int, Call | None]:
    """Give its position, and the call unless it failed. `is_over`: its turn ran to its end."""
    name, data = model_name(as_text(item.get("toolId"))), as_dict(item.get("toolSpecificData"))
    file = next(iter(as_dict(as_dict(item.get("invocationMessage")).get("uris"))), "")
    request = rounds.take(name, as_text(item.get("toolCallId")), base_name(Uri.of(file).path))
    shown = as_dict(item.get("resultDetails"))
    arguments = request.arguments if request else embedded(shown.get("input"))
    name = request.name if request else name
    call = _describe(name, arguments or embedded(data.get("rawInput")), item, out.facts.cwd)
    result = rounds.result(request) if request else ""
    output = result or _shown_output(item)
    details = _ending(item, output)
    failed = shown.get("isError") is True or bool(_FAILURE.match(result))
    was_started = item.get("isConfirmed") is not None and item.get("isComplete") is not False
    if not (output or is_over or was_started):
        return call.add_to(out, "", name), None
    if call.action is Action.RUN:
        is_known = details["exit_code"] is not None
    else:
        is_known = bool(output) or "isError" in shown
    failed = failed or bool(details["declined"] or details["exit_code"])
    details["outcome_unknown"] = not (failed or is_known)
    position = add_whole_call(out, name, call, output, failed=failed, **details)
    return position, None if failed else call


def summary_of(item: Json) -> str:
    """Give the line that VS Code shows for it."""
    line = markdown_of(item.get("pastTenseMessage") or item.get("invocationMessage"))
    return _command(as_dict(item.get("toolSpecificData"))) or _FILE_LINK.sub(_linked_file, line)


def markdown_of(value: object) -> str:
    return as_text(value) or as_text(as_dict(value).get("value"))


def _linked_file(link: re.Match[str]) -> str:
    return Uri.of(link[1]).path or unquote(link[1])


def _command(data: Json) -> str:
    line = as_dict(data.get("commandLine"))
    return as_text(line.get("userEdited") or line.get("original") or data.get("command"))


def _describe(name: str, arguments: Json, item: Json, folder: str | None) -> Call:
    data = as_dict(item.get("toolSpecificData"))
    action = _TOOLBOX.get(name, (Action.OTHER, ""))[0]
    if command := _command(data):
        return Call(command, Action.RUN, workdir=Uri.of(data.get("cwd")).path)
    if todos := todo_list(data.get("todoList") or arguments.get("todoList")):
        return Call(todos)
    if not arguments:
        return Call(as_text(data.get("prompt")) or summary_of(item), action)
    if name == "apply_patch":
        patch = as_text(arguments.get("input"))
        return Call(patch, action, changes=changes_in_patch(patch, folder))
    if name.endswith("replace_string_in_file"):
        changes = tuple(map(_replacement, as_dicts(arguments.get("replacements")) or [arguments]))
        paths = dict.fromkeys(change.path for change in changes)
        return Call("\n".join(paths), action, changes=tuple(c for c in changes if c.path))
    if action is Action.EDIT and name != "create_file":  # a sketch, which another model applies
        return Call(as_text(arguments.get("filePath")), action)
    if name == "fetch_webpage":
        return Call("\n".join(map(as_text, as_list(arguments.get("urls")))), action)
    return describe_call(_TOOLBOX, name, arguments)


def _replacement(edit: Json) -> FileChange:
    old, new = as_text(edit.get("oldString")), as_text(edit.get("newString"))
    return FileChange(as_text(edit.get("filePath")), diff_of(old, new))


def _shown_output(item: Json) -> str:
    data, shown = as_dict(item.get("toolSpecificData")), as_dict(item.get("resultDetails"))
    parts = [as_text(p.get("value")) for p in as_dicts(shown.get("output")) if p.get("isText")]
    printed = as_dict(data.get("terminalCommandOutput")).get("text")
    return as_text(printed or data.get("result") or shown.get("output")) or "\n".join(parts)


def _ending(item: Json, output: str) -> EventDetails:
    state = as_dict(as_dict(item.get("toolSpecificData")).get("terminalCommandState"))
    exit_code, confirmed = as_int(state.get("exitCode")), item.get("isConfirmed")
    if exit_code is None and (printed := _EXIT_CODE.search(output[-200:])):
        exit_code = int(printed[1])
    milliseconds = as_number(state.get("duration"))
    return EventDetails(
        exit_code=exit_code,
        duration=milliseconds and milliseconds / 1000,
        declined=confirmed is False or as_dict(confirmed).get("type") in (_DENIED, _SKIPPED),
    )
