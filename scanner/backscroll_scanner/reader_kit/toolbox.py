"""Turns a tool's named arguments into a readable call."""

from collections.abc import Mapping

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.diffs import diff_of
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_text, readable

# By tool name: what it does, and the argument that says to what.
Toolbox = Mapping[str, tuple[Action, str]]

_OLD_KEYS = ("old_string", "old_str", "oldText")
_NEW_KEYS = ("new_string", "new_str", "newText", "content", "file_text", "new_source")


def add_call(out: Recorder, toolbox: Toolbox, call_id: str, name: str, arguments: object) -> None:
    """An edit carries the change that it asks for, so a failed result must clear `changes`."""
    action, key = toolbox.get(name, (Action.OTHER, ""))
    if not isinstance(arguments, dict) or not (subject := as_text(arguments.get(key))):
        out.call(call_id, name, readable(arguments or None), action)
    elif action is Action.RUN:
        out.call(call_id, name, subject, action, workdir=as_text(arguments.get("directory")))
    elif action is Action.EDIT:
        diff = "".join(map(_diff_asked_by, as_dicts(arguments.get("edits")) or [arguments]))
        out.call(call_id, name, subject, action, changes=(FileChange(subject, diff),))
    else:
        rest = (f"{other}: {readable(value)}" for other, value in arguments.items() if other != key)
        out.call(call_id, name, "\n".join((subject, *rest)), action)


def _diff_asked_by(edit: Json) -> str:
    old, new = (
        next((as_text(edit[key]) for key in keys if key in edit), "")
        for keys in (_OLD_KEYS, _NEW_KEYS)
    )
    return diff_of(old, new)
