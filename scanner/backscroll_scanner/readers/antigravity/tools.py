"""Antigravity's tools, and what the steps that hold their results say."""

import re
from contextlib import suppress

from backscroll_scanner.model import Action, EventDetails, FileChange
from backscroll_scanner.reader_kit.diffs import diff_of, hunks_in
from backscroll_scanner.reader_kit.toolbox import Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import (
    BadJson,
    Json,
    as_dicts,
    as_int,
    as_text,
    as_time,
    parse,
)
from backscroll_scanner.readers.antigravity.state import Waiting

_TOOLBOX: Toolbox = {
    "run_command": (Action.RUN, "CommandLine"),
    "view_file": (Action.READ, "AbsolutePath"),
    "list_dir": (Action.READ, "DirectoryPath"),
    "write_to_file": (Action.EDIT, "TargetFile"),
    "replace_file_content": (Action.EDIT, "TargetFile"),
    "multi_replace_file_content": (Action.EDIT, "TargetFile"),
    "grep_search": (Action.SEARCH, "Query"),
    "find_by_name": (Action.SEARCH, "Pattern"),
    "search_web": (Action.WEB, "query"),
    "read_url_content": (Action.WEB, "Url"),
    "invoke_subagent": (Action.DELEGATE, ""),
    "browser_subagent": (Action.DELEGATE, "Task"),
}
# A step of any other type may be the result of any tool.
_ACTIONS_BY_STEP = {
    "RUN_COMMAND": Action.RUN,
    "VIEW_FILE": Action.READ,
    "LIST_DIRECTORY": Action.READ,
    "CODE_ACTION": Action.EDIT,
    "GREP_SEARCH": Action.SEARCH,
}
_CAPTIONS = ("toolAction", "toolSummary")
_TIMES = re.compile(r"\ACreated At: (\S+)\n(?:Completed At: (\S+)\n)?")
_INDENTED = re.compile(r"^\t{3,4}(The command |(?:Output|Stdout|Stderr):\n)\t{0,4}", re.MULTILINE)
_EXIT = re.compile(
    r"\s*The command (?:completed successfully"
    r"|(?:failed with exit|exited with) code:? (-?\d{1,10}))"
)
_CUT = re.compile(r"(?:\\+(?:u[0-9a-fA-F]{0,3})?)?\n(<truncated \d+ bytes>)\Z")
_DIFF = re.compile(r"\[diff_block_start\]\n(.*?)\[diff_block_end\]", re.DOTALL)
_CHILD = re.compile(r'"conversationId":\s*"([\w-]+)"')
_DECLINED = re.compile(r"user (denied|rejected|declined)", re.IGNORECASE)


def decoded(arguments: Json) -> Json:
    """In the shorter log each value is JSON text, which may be cut off."""
    return {key: _decoded(value) for key, value in arguments.items()}


def describe(name: str, arguments: Json) -> Call:
    action, key = _TOOLBOX.get(name, (Action.OTHER, ""))
    subject = as_text(arguments.get(key))
    if action is Action.RUN:
        return Call(subject, action, workdir=as_text(arguments.get("Cwd")))
    if action is Action.EDIT and subject:
        diff = "".join(map(_diff, as_dicts(arguments.get("ReplacementChunks")) or [arguments]))
        return Call(subject, action, changes=(FileChange(subject, diff),))
    if tasks := [as_text(each.get("Prompt")) for each in as_dicts(arguments.get("Subagents"))]:
        return Call("\n\n".join(tasks), action)
    return describe_call(_TOOLBOX, name, {k: v for k, v in arguments.items() if k not in _CAPTIONS})


def fits(name: str, step_type: str) -> bool:
    action = _ACTIONS_BY_STEP.get(step_type)
    return action is None or name not in _TOOLBOX or _TOOLBOX[name][0] is action


def outcome(call: Waiting, step: Json) -> tuple[str, bool, EventDetails]:
    """Give the output, whether it failed, and the rest. A command that fails is `DONE` too."""
    text, status = as_text(step.get("content")), step.get("status")
    output, details = tidied(text) or as_text(step.get("error")), EventDetails()
    failed = status in ("ERROR", "CANCELED")
    details["outcome_unknown"] = not failed and status != "DONE"
    details["declined"] = failed and bool(_DECLINED.search(output[:500]))
    if call.name == "run_command":
        code = as_int(step.get("exit_code"))
        details["exit_code"] = exit_code(output) if code is None else code
    if (times := _TIMES.match(text)) and (began := as_time(times[1])):
        details["duration"] = max(0.0, (as_time(times[2]) or began) - began)
    if call.path and (diff := _DIFF.search(output)):
        output = f"Edited {call.path}"  # the rest is the diff, and orders to the model
        if "<truncated " not in diff[1]:
            details["changes"] = (FileChange(call.path, hunks_in(diff[1])),)
    if call.name == "invoke_subagent" and (child := _CHILD.search(output)):
        details["child_id"] = child[1]
    return output, failed, details


def tidied(text: str) -> str:
    return _INDENTED.sub(r"\1", _TIMES.sub("", text)).strip()


def exit_code(output: str) -> int | None:
    return int(match[1] or 0) if (match := _EXIT.match(output)) else None


def _decoded(value: object) -> object:
    if isinstance(value, str) and value.startswith(('"', "[")):
        for text in (value, _CUT.sub(r'\\n\1"', value)):
            with suppress(BadJson):
                return parse(text)
    return value


def _diff(edit: Json) -> str:
    new = edit.get("ReplacementContent") or edit.get("CodeContent")
    return diff_of(as_text(edit.get("TargetContent")), as_text(new))
