"""OpenCode's tool parts, each of which holds a call and its result."""

from backscroll_scanner.model import Action, FileChange, Status
from backscroll_scanner.reader_kit.arguments import arguments_of
from backscroll_scanner.reader_kit.diffs import diff_of, hunks_in
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    as_time,
    readable,
    required,
)

_TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "read": (Action.READ, "filePath"),
    "list": (Action.READ, "path"),
    "edit": (Action.EDIT, "filePath"),
    "multiedit": (Action.EDIT, "filePath"),
    "write": (Action.EDIT, "filePath"),
    "patch": (Action.EDIT, ""),
    "apply_patch": (Action.EDIT, ""),
    "grep": (Action.SEARCH, "pattern"),
    "glob": (Action.SEARCH, "pattern"),
    "codesearch": (Action.WEB, "query"),
    "websearch": (Action.WEB, "query"),
    "webfetch": (Action.WEB, "url"),
    "task": (Action.DELEGATE, "prompt"),
}


def add_tool_part(out: Recorder, part: Json, *, aborted: bool) -> None:
    name, state = required(part, "tool", str), required(part, "state", dict)
    metadata, times = as_dict(state.get("metadata")), as_dict(state.get("time"))
    call_id = as_text(part.get("callID"))
    started, ended = as_time(times.get("start")), as_time(times.get("end"))
    out.time = started or out.time
    position = out.count
    add_call(out, _TOOLBOX, call_id, name, arguments_of(state.get("input")))
    output = readable(state.get("output") or state.get("error") or metadata.get("output"))
    if (status := _status(state, metadata, aborted)) is Status.UNFINISHED:
        out.amend(position, output=output, changes=())
        return
    out.time = ended or out.time
    out.result(
        call_id,
        output,
        status,
        exit_code=as_int(metadata.get("exit")),
        images=images_in(part, out.place),
        changes=_changes(name, as_dict(state.get("input")), metadata)
        if status is Status.OK
        else (),
    )


def shell_line(part: Json) -> str:
    """Give a command that the person ran with `!`, and its output."""
    state = as_dict(part.get("state"))
    command = as_text(as_dict(state.get("input")).get("command"))
    return f"! {command}\n{as_text(state.get('output'))}".rstrip()


def _status(state: Json, metadata: Json, aborted: bool) -> Status:
    if state.get("status") != "completed":
        return Status.FAILED if state.get("status") == "error" else Status.UNFINISHED
    # A command is "completed" whatever became of it. A signal leaves it without an exit code.
    if (exit_code := metadata.get("exit", 0)) is None and aborted:
        return Status.UNFINISHED
    return Status.OK if exit_code == 0 else Status.FAILED


def _changes(name: str, arguments: Json, metadata: Json) -> tuple[FileChange, ...]:
    if name in ("patch", "apply_patch"):
        return tuple(
            FileChange(path, hunks_in(as_text(file.get("patch") or file.get("diff"))))
            for file in as_dicts(metadata.get("files"))
            if (path := as_text(file.get("movePath") or file.get("filePath")))
        )
    if name not in ("edit", "multiedit", "write") or not (
        path := as_text(arguments.get("filePath"))
    ):
        return ()
    old, new = arguments.get("oldString"), arguments.get("newString", arguments.get("content"))
    diff = hunks_in(as_text(metadata.get("diff"))) or diff_of(as_text(old), as_text(new))
    return (FileChange(path, diff),)
