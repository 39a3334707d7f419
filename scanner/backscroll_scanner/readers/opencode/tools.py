"""OpenCode's tools. A stored use of one holds both the call and its result."""

import posixpath
import re

from msgspec import Struct

from backscroll_scanner.model import Action, FileChange, Image
from backscroll_scanner.reader_kit.arguments import arguments_of
from backscroll_scanner.reader_kit.diffs import diff_of, hunks_in
from backscroll_scanner.reader_kit.outcomes import add_outcome, add_typed_answers, offered_answers
from backscroll_scanner.reader_kit.plans import todo_list
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_int, as_list, as_text

_TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "shell": (Action.RUN, "command"),
    "read": (Action.READ, "path"),
    "list": (Action.READ, "path"),
    "edit": (Action.EDIT, "path"),
    "multiedit": (Action.EDIT, "path"),
    "write": (Action.EDIT, "path"),
    "patch": (Action.EDIT, "patchText"),
    "apply_patch": (Action.EDIT, "patchText"),
    "grep": (Action.SEARCH, "pattern"),
    "glob": (Action.SEARCH, "pattern"),
    "codesearch": (Action.WEB, "query"),
    "websearch": (Action.WEB, "query"),
    "webfetch": (Action.WEB, "url"),
    "task": (Action.DELEGATE, "prompt"),
    "subagent": (Action.DELEGATE, "prompt"),
    "skill": (Action.OTHER, "name"),
}
_PATCH_TOOLS = ("patch", "apply_patch")
_REFUSED_BY_USER = re.compile(
    r"(?:Error: )?The user (?:declined this tool call|dismissed this question|rejected permission"
    r"(?:.*? with the following feedback: (?P<reason>.*))?)",
    re.DOTALL,
)
_REFUSED_BY_RULE = re.compile(r"(?:Error: )?The user has specified a rule which prevents")
_REPORT = re.compile(r"<(subagent|task_result)\b[^>]*>\n?(.*?)\n?</\1>\s*\Z", re.DOTALL)


class ToolUse(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    state: Json  # with `status`, `input` and `metadata`
    output: str
    error: str
    started_at: float | None
    ended_at: float | None
    images: tuple[Image, ...]
    aborted: bool  # its model call was
    refused: bool = False  # as said beside the error, which may be the person's `reason`
    reason: str = ""

    @property
    def stops_the_turn(self) -> bool:
        """With a reason, the model would go on."""
        refusal = _REFUSED_BY_USER.match(self.error)
        return refusal is not None and not refusal["reason"]


def add_tool_use(out: Recorder, use: ToolUse) -> None:
    metadata, arguments = as_dict(use.state.get("metadata")), _arguments(use.state.get("input"))
    out.time, position = use.started_at or out.time, out.count
    if use.name in _PATCH_TOOLS and (patch := as_text(as_dict(arguments).get("patchText"))):
        out.call(use.id, use.name, patch, Action.EDIT)
    else:
        add_call(out, _TOOLBOX, use.id, use.name, arguments)
    output = todo_list(metadata.get("todos")) or _unwrapped(use) or as_text(metadata.get("output"))
    child_id = as_text(metadata.get("sessionID") or metadata.get("sessionId"))
    refusal = _REFUSED_BY_USER.match(use.error)
    declined = use.refused or bool(refusal or _REFUSED_BY_RULE.match(use.error))
    # A command is "completed" whatever became of it. A signal leaves it without an exit code.
    status, exit_code = use.state.get("status"), metadata.get("exit", 0)
    was_stopped = use.aborted and not declined and (status == "error" or exit_code is None)
    if status not in ("completed", "error") or was_stopped:
        out.amend(position, output=output, changes=(), child_id=child_id)
        return
    out.time = use.ended_at or out.time
    add_outcome(
        out,
        use.id,
        output,
        failed=status == "error" or exit_code != 0,
        reason=use.reason or (refusal and refusal["reason"]) or "",
        declined=declined,
        exit_code=as_int(metadata.get("exit")),
        images=use.images,
        child_id=child_id,
        changes=_changes(use.name, as_dict(arguments), metadata, out.facts.latest_cwd or ""),
    )
    if use.name == "question":
        answers = (answer for each in as_list(metadata.get("answers")) for answer in as_list(each))
        add_typed_answers(out, answers, offered_answers(as_dict(arguments).get("questions")))


def _arguments(stored: object) -> object:
    """Version 2 renamed `filePath`."""
    if not isinstance(arguments := arguments_of(stored), dict):
        return arguments
    return {"path" if key == "filePath" else key: value for key, value in arguments.items()}


def _unwrapped(use: ToolUse) -> str:
    if use.name in ("subagent", "task") and (report := _REPORT.search(use.output)):
        return report[2]
    return "\n".join(filter(None, (use.output, use.error)))


def _changes(name: str, arguments: Json, metadata: Json, folder: str) -> tuple[FileChange, ...]:
    files = as_dicts(metadata.get("files"))
    if name in _PATCH_TOOLS:
        return tuple(
            FileChange(path, _recorded_diff(file))
            for file in files
            if (path := _patched_path(file, folder))
        )
    if name not in ("edit", "multiedit", "write") or not (path := as_text(arguments.get("path"))):
        return ()
    old, new = arguments.get("oldString"), arguments.get("newString", arguments.get("content"))
    recorded = _recorded_diff(files[0] if files else metadata)
    return (FileChange(path, recorded or diff_of(as_text(old), as_text(new))),)


def _recorded_diff(holder: Json) -> str:
    return hunks_in(as_text(holder.get("patch") or holder.get("diff")))


def _patched_path(file: Json, folder: str) -> str:
    relative = as_text(file.get("file"))
    absolute = as_text(file.get("movePath") or file.get("filePath"))
    return absolute or (relative and posixpath.join(folder, relative))
