"""Turns a tool's named arguments into a readable call."""

from collections.abc import Mapping

from msgspec import Struct

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.diffs import diff_of
from backscroll_scanner.reader_kit.plans import questions_text, todo_list
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_text, readable

# By tool name: what it does, and the argument that says to what.
Toolbox = Mapping[str, tuple[Action, str]]
UNKNOWN_TOOL = (Action.OTHER, "")

_OLD_KEYS = ("old_string", "old_str", "oldText")
_NEW_KEYS = ("new_string", "new_str", "newText", "content", "file_text", "new_source")


class Call(Struct, frozen=True, gc=False):
    input: str
    action: Action = Action.OTHER
    workdir: str | None = None
    changes: tuple[FileChange, ...] = ()  # as asked for, so a failed result must clear them

    def add_to(self, out: Recorder, call_id: str, name: str) -> int:
        return out.call(
            call_id, name, self.input, self.action, workdir=self.workdir, changes=self.changes
        )


def add_call(out: Recorder, toolbox: Toolbox, call_id: str, name: str, arguments: object) -> int:
    return describe_call(toolbox, name, arguments).add_to(out, call_id, name)


def describe_call(toolbox: Toolbox, name: str, arguments: object) -> Call:
    action, key = toolbox.get(name, UNKNOWN_TOOL)
    if not isinstance(arguments, dict):
        return Call(readable(arguments or None), action)
    if not (subject := as_text(arguments.get(key))):
        words = todo_list(arguments.get("todos")) or questions_text(arguments.get("questions"))
        return Call(words or readable(arguments or None), action)
    if action is Action.RUN:
        return Call(subject, action, workdir=as_text(arguments.get("directory")))
    if action is Action.EDIT:
        diff = "".join(map(_diff_asked_by, as_dicts(arguments.get("edits")) or [arguments]))
        return Call(subject, action, changes=(FileChange(subject, diff),))
    rest = [f"\n{other}: {readable(value)}" for other, value in arguments.items() if other != key]
    return Call(subject + "".join(rest), action)


def _diff_asked_by(edit: Json) -> str:
    return diff_of(_first_text(edit, _OLD_KEYS), _first_text(edit, _NEW_KEYS))


def _first_text(edit: Json, keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in edit:
            return as_text(edit[key])
    return ""
