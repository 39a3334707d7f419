"""Claude Code's tools, and what their results say."""

import re
from typing import Any

from backscroll_scanner.model import Action, FileChange, Status
from backscroll_scanner.reader_kit.diffs import structured_hunks
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import Json, as_text

TOOLBOX: Toolbox = {
    "Bash": (Action.RUN, "command"),
    "PowerShell": (Action.RUN, "command"),
    "Read": (Action.READ, "file_path"),
    "NotebookRead": (Action.READ, "notebook_path"),
    "LS": (Action.READ, "path"),
    "Edit": (Action.EDIT, "file_path"),
    "MultiEdit": (Action.EDIT, "file_path"),
    "Write": (Action.EDIT, "file_path"),
    "NotebookEdit": (Action.EDIT, "notebook_path"),
    "Grep": (Action.SEARCH, "pattern"),
    "Glob": (Action.SEARCH, "pattern"),
    "WebFetch": (Action.WEB, "url"),
    "WebSearch": (Action.WEB, "query"),
    "Agent": (Action.DELEGATE, "description"),
    "Task": (Action.DELEGATE, "description"),
}

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
# Only the end of the path is trusted: the rest may be another machine's.
_PERSISTED = re.compile(r"[/\\]([\w-]+)[/\\]tool-results[/\\]([\w-][\w.-]*\w)")


def outcome(block: Json, details: Json, output: str) -> tuple[Status, dict[str, Any]]:
    """Give a result's status, and its other fields."""
    if block.get("is_error") is True or details.get("interrupted") is True:
        match = _EXIT_CODE.match(output)
        return Status.FAILED, {"changes": (), "exit_code": int(match[1]) if match else None}
    if patch := details.get("structuredPatch"):
        path, diff = as_text(details.get("filePath")), structured_hunks(patch)
        if path and diff:
            return Status.OK, {"changes": (FileChange(path, diff),)}
    return Status.OK, {}


def persisted_file(output: str) -> str | None:
    """Give the file, within the project's folder, of which this output is only a preview."""
    if output.startswith("<persisted-output>") and (match := _PERSISTED.search(output, 0, 2000)):
        return f"{match[1]}/tool-results/{match[2]}"
    return None
