"""Copilot CLI's tools, and what their results say."""

import re
from typing import Any

from backscroll_scanner.model import Action, FileChange, Status
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import as_dict, as_text, embedded

_TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "powershell": (Action.RUN, "command"),
    "view": (Action.READ, "path"),
    "edit": (Action.EDIT, "path"),
    "create": (Action.EDIT, "path"),
    "grep": (Action.SEARCH, "pattern"),
    "rg": (Action.SEARCH, "pattern"),
    "glob": (Action.SEARCH, "pattern"),
    "web_fetch": (Action.WEB, "url"),
    "web_search": (Action.WEB, "query"),
    "task": (Action.DELEGATE, "description"),
}
_EDITOR = "str_replace_editor"  # early versions' one tool for viewing and editing
_EXIT_CODE = re.compile(r"<[^<>]*with exit code (-?\d{1,10})>\s*\Z")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_PATCH_MARK = re.compile(r"^\*\*\* .*\n?", re.MULTILINE)


def add_request(out: Recorder, call_id: str, name: str, arguments: object) -> None:
    if name == "apply_patch":
        patch = as_text(arguments) or as_text(as_dict(arguments).get("input"))
        out.call(call_id, name, patch, Action.EDIT, changes=_changes(patch))
        return
    arguments = embedded(arguments) or arguments
    toolbox = _TOOLBOX
    if name == _EDITOR:
        toolbox = {
            name: _TOOLBOX["view" if as_dict(arguments).get("command") == "view" else "edit"]
        }
    add_call(out, toolbox, call_id, name, arguments)


def add_result(
    out: Recorder, call_id: str, output: str, *, succeeded: bool, exit_code: int | None = None
) -> None:
    """A command that exits with an error is recorded as a success."""
    if exit_code is None and (match := _EXIT_CODE.search(output[-120:])):
        exit_code = int(match[1])
    failed = not succeeded or bool(exit_code)
    fields: dict[str, Any] = {"changes": ()} if failed else {}
    status = Status.FAILED if failed else Status.OK
    out.result(call_id, output, status, exit_code=exit_code, **fields)


def _changes(patch: str) -> tuple[FileChange, ...]:
    pieces = _PATCHED_FILE.split(patch)
    files = zip(pieces[1::2], pieces[2::2], strict=True)
    return tuple(FileChange(path.strip(), _PATCH_MARK.sub("", body)) for path, body in files)
