"""Tool calls: from response items, and corrected by the events that report on them."""

import re
import shlex
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from backscroll_scanner.model import Action, FileChange, Status
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_list,
    as_text,
    embedded,
    readable,
    required,
)
from backscroll_scanner.readers.codex import patches
from backscroll_scanner.readers.codex.outputs import outcome_of

_SHELL_TOOLS = {"shell", "shell_command", "exec_command", "local_shell", "container.exec"}
_SCRIPT_TOOLS = {"exec", "wait"}
_PROCESS_TOOLS = {"apply_patch", "write_stdin", *_SHELL_TOOLS, *_SCRIPT_TOOLS}
_ACTIONS = {
    "view_image": Action.READ,
    "read_file": Action.READ,
    "list_dir": Action.READ,
    "grep_files": Action.SEARCH,
    "tool_search": Action.SEARCH,
    "web_search": Action.WEB,
    "spawn_agent": Action.DELEGATE,
    "send_input": Action.DELEGATE,
    "send_message": Action.DELEGATE,
    "followup_task": Action.DELEGATE,
    "wait_agent": Action.DELEGATE,
    "close_agent": Action.DELEGATE,
}
_ANSWERED_BY_PROVIDER = {"web_search", "image_generation"}
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?")
_SHELL_PATCH = re.compile(r"(?:cd \S+ && )?apply_?patch\b")
_REMEMBERED_CALLS = 256
_REMEMBERED_SCRIPT_CHARACTERS = 200_000


class Call(Struct, array_like=True, gc=False):
    position: int
    name: str
    answered: bool = False
    stopped: bool = False
    failed: bool = False  # according to an event
    session: str | None = None  # the process that it left running
    polls: str | None = None  # the process that it writes to


class Calls(Struct, omit_defaults=True):
    """The calls that something may still be reported of, by id."""

    recent: dict[str, Call] = {}
    script: str | None = None  # the id of the script that is running
    script_changes: tuple[FileChange, ...] = ()

    def begin_turn(self) -> None:
        self.recent = {key: call for key, call in self.recent.items() if call.session}

    def take_call(self, item: Json, out: Recorder) -> None:
        name = _name_of(item)
        call_id = as_text(item.get("call_id")) or as_text(item.get("id"))
        given = item.get("arguments") or item.get("input") or item.get("action")
        arguments = {} if "input" in item else embedded(given)
        action, text = _described(name, given, arguments)
        workdir = as_text(arguments.get("workdir") or arguments.get("working_directory")) or None
        changes: tuple[FileChange, ...] = ()
        if action is Action.EDIT:
            changes = patches.changes_in_patch(text, workdir or out.facts.latest_cwd)
        text = text or as_text(item.get("revised_prompt"))
        position = out.call(call_id, name, text, action, workdir=workdir, changes=changes)
        if name in _ANSWERED_BY_PROVIDER and item["type"] != "function_call":
            out.result(call_id, "", Status.FAILED if item.get("status") == "failed" else Status.OK)
            return
        call = self.recent[call_id] = Call(position, "apply_patch" if changes else name)
        if name == "write_stdin":
            call.polls = readable(arguments.get("session_id"))
        elif name in _SCRIPT_TOOLS:
            self.script, self.script_changes = call_id, ()
        if len(self.recent) > _REMEMBERED_CALLS:
            del self.recent[next(iter(self.recent))]

    def take_output(self, item: Json, record: Json, out: Recorder) -> None:
        call_id = required(item, "call_id", str)
        call = self.recent.get(call_id) or Call(-1, "shell")
        output = _tool_names(item["tools"]) if "tools" in item else item.get("output")
        outcome = outcome_of(output, of_process=call.name in _PROCESS_TOOLS)
        call.answered, call.session = True, outcome.session
        call.stopped = outcome.status is Status.UNFINISHED
        status = Status.FAILED if call.failed and not call.stopped else outcome.status
        fields: dict[str, Any] = {"duration": outcome.duration}
        if outcome.exit_code is not None:
            if call.polls and self._end_session(call.polls, outcome.exit_code, out):
                status = Status.OK  # the failure is the command's, and counts once
            else:
                fields["exit_code"] = outcome.exit_code
        if status is Status.FAILED and call.name == "apply_patch":
            fields["changes"] = ()
        if isinstance(output, list):
            fields["images"] = images_in(record, out.place)
        out.result(call_id, outcome.text, status, **fields)
        if call_id == self.script:
            self.script, self.script_changes = None, ()
        elif outcome.exit_code is not None and call.name in _SHELL_TOOLS:
            self.recent.pop(call_id, None)

    def take_report(self, report: Json, out: Recorder) -> None:
        """Take a legacy `…_end` event or a completed item. It may precede the call's output."""
        call_id = as_text(report.get("call_id") or report.get("id"))
        failed, changes = _has_failed(report), patches.recorded_changes(report.get("changes"))
        fields: dict[str, Any] = {}
        if call := self.recent.get(call_id):
            fields = _late_result(report) if call.answered else {}
            if changes:
                fields["changes"] = () if failed else changes
        elif call_id.startswith("exec-") and (call := self.recent.get(self.script or "")):
            fields = self._script_step(call, report, () if failed else changes, out)
        else:
            return
        call.failed |= failed
        if failed and call.answered and not call.stopped:
            fields["status"] = Status.FAILED
        if fields:
            out.amend(call.position, **fields)

    def _script_step(
        self, script: Call, report: Json, changes: tuple[FileChange, ...], out: Recorder
    ) -> dict[str, Any]:
        if changes:
            if sum(len(each.diff) for each in self.script_changes) > _REMEMBERED_SCRIPT_CHARACTERS:
                self.script_changes = tuple(FileChange(each.path) for each in self.script_changes)
            self.script_changes += changes
            return {"action": Action.EDIT, "changes": self.script_changes}
        if command := _command_line(report.get("command")):
            if exit_code := as_int(report.get("exit_code")):
                return {"exit_code": exit_code}
            folder = unquote(as_text(report.get("cwd")).removeprefix("file://"))
            out.note_command(script.position, command, folder)
        return {}

    def _end_session(self, session: str, exit_code: int, out: Recorder) -> bool:
        call = next((call for call in self.recent.values() if call.session == session), None)
        if call is None:
            return False
        call.session = None
        status = Status.FAILED if exit_code else Status.OK
        out.amend(call.position, status=status, exit_code=exit_code)
        return True


def _name_of(item: Json) -> str:
    if item["type"] not in ("function_call", "custom_tool_call"):
        return as_text(item["type"]).removesuffix("_call")
    name, namespace = required(item, "name", str), as_text(item.get("namespace"))
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def _described(name: str, given: object, arguments: Json) -> tuple[Action, str]:
    if name == "apply_patch":
        return Action.EDIT, readable(arguments.get("input") or given)
    if name in _SHELL_TOOLS:
        command = _command_line(arguments.get("cmd") or arguments.get("command"))
        if patches.BEGINNING in command and _SHELL_PATCH.match(command):
            return Action.EDIT, command
        return Action.RUN, command or readable(given)
    action = _ACTIONS.get(name, Action.OTHER)
    if action in (Action.READ, Action.SEARCH, Action.WEB):
        subject = as_text(arguments.get("path") or arguments.get("query") or arguments.get("url"))
        if subject and "pattern" not in arguments:
            return action, subject
    return action, readable(arguments or given)


def _command_line(command: object) -> str:
    if isinstance(command, str):
        return command
    words = [as_text(word) for word in as_list(command)]
    if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") and _SHELL.fullmatch(words[0]):
        return words[-1]
    if len(words) == 2 and _SHELL_PATCH.match(words[0]):
        return "\n".join(words)
    return shlex.join(words)


def _tool_names(found: object) -> str:
    lines = []
    for group in as_dicts(found):
        members = as_dicts(group.get("tools"))
        prefix = f"{as_text(group.get('name'))}__" if members else ""
        for tool in members or [group]:
            summary = as_text(tool.get("description")).strip().partition("\n")[0]
            lines.append(f"{prefix}{as_text(tool.get('name'))}: {summary}")
    return "\n".join(lines)


def _has_failed(report: Json) -> bool:
    result = as_dict(report.get("result"))
    return (
        report.get("status") in ("failed", "declined")
        or report.get("success") is False
        or bool(as_int(report.get("exit_code")))
        or "Err" in result
        or as_dict(result.get("Ok", result)).get("isError") is True
    )


def _late_result(report: Json) -> dict[str, Any]:
    """A command that outlived its call has since printed more, and ended."""
    fields = {
        "exit_code": as_int(report.get("exit_code")),
        "output": as_text(report.get("aggregated_output")) or None,
    }
    return {name: value for name, value in fields.items() if value is not None}
