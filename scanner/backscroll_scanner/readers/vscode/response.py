"""Turns the items of one response into replies, reasoning and calls."""

import re

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.places import base_name, one_spelling
from backscroll_scanner.reader_kit.diffs import diff_of
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Call
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_list, as_text
from backscroll_scanner.reader_kit.whole_calls import add_whole_call
from backscroll_scanner.reader_kit.workspaces import Uri
from backscroll_scanner.readers.vscode.rounds import Rounds
from backscroll_scanner.readers.vscode.tools import add_invocation, markdown_of, summary_of

_NOTICES = ("confirmation", "elicitation", "elicitationSerialized", "warning", "info")
_DECORATION = re.compile(
    r"prepareToolInvocation|undoStop|codeblockUri|mcpServers\w+|progress\w+|command|treeData"
    r"|extensions|clearToPreviousToolInvocation|multiDiffData|autoModeResolution"
)
_FENCE = re.compile(r"^`{3,}", re.MULTILINE)
_OPENING_FENCE = re.compile(r"^`{3,}\w*\s*\Z", re.MULTILINE)
_CLOSING_FENCE = re.compile(r"\A\s*`{3,}")


class Response:
    def __init__(self, out: Recorder, rounds: Rounds, *, is_over: bool) -> None:
        self._out, self._rounds, self._is_over = out, rounds, is_over
        self._text = ""  # of the reply that is being joined
        self._drops_fence = False
        self._positions: dict[str, int] = {}  # of calls, by id
        self._edited: set[str] = set()  # files whose changes the calls' arguments gave
        self._bare_edit: int | None = None  # the latest edit whose arguments gave none

    def write(self, items: list[Json], ended_at: float | None) -> None:
        for item in items:
            self._take(item)
        self._out.time = ended_at or self._out.time
        self._end_reply()

    def _take(self, item: Json) -> None:
        kind = as_text(item.get("kind"))
        if not kind or kind in ("markdownContent", "markdownVuln"):
            text = markdown_of(item.get("content") or item)
            self._text += _CLOSING_FENCE.sub("", text) if self._drops_fence else text
            self._drops_fence = False
        elif kind == "inlineReference":
            self._text += f"`{_reference(item)}`"
        elif kind == "thinking":
            value = item.get("value")
            if (thought := as_text(value) or "".join(map(as_text, as_list(value)))).strip():
                self._end_reply()
                self._out.reasoning(thought)
        elif kind == "toolInvocationSerialized":
            self._invocation(item)
        elif kind in ("textEditGroup", "notebookEditGroup"):
            self._edit(item)
        elif kind in _NOTICES:
            self._end_reply()
            parts = (markdown_of(item.get(key)) for key in ("title", "message", "content"))
            self._out.context("\n".join(filter(None, parts)))
        elif not _DECORATION.fullmatch(kind):
            self._out.note_unread(f"response/{kind}")

    def _end_reply(self) -> None:
        if self._text.strip("` \n"):
            self._out.reply(self._text.strip())
        self._text = ""

    def _invocation(self, item: Json) -> None:
        if as_text(item.get("toolId")).endswith("_internal"):  # the inner half of another call
            return
        self._end_reply()
        parent = self._positions.get(as_text(item.get("subAgentInvocationId")))
        if parent is not None:
            self._out.extend(parent, steps=summary_of(item))
            self._bare_edit = parent
            return
        position, call = add_invocation(self._out, item, self._rounds, is_over=self._is_over)
        self._positions[as_text(item.get("toolCallId")) or str(position)] = position
        if call and call.changes:
            self._edited.update(_spelling(change.path) for change in call.changes)
        elif call and call.action is Action.EDIT:
            self._bare_edit = position
            self._edited.discard(_spelling(call.input))

    def _edit(self, item: Json) -> None:
        """An edit is shown inside an empty code block. It has the new text, but not the old."""
        if len(_FENCE.findall(self._text)) % 2:
            self._text, self._drops_fence = _OPENING_FENCE.sub("", self._text), True
        path = Uri.of(item.get("uri")).path
        if not path or _spelling(path) in self._edited:
            return
        edits = (edit for batch in as_list(item.get("edits")) for edit in as_dicts(batch))
        changes = (FileChange(path, "".join(diff_of("", as_text(e.get("text"))) for e in edits)),)
        if self._positions:
            latest = max(self._positions.values()) if self._bare_edit is None else self._bare_edit
            self._out.extend(latest, changes=changes)
        else:  # the Edit mode has no tools
            self._end_reply()
            add_whole_call(self._out, "edit", Call(path, Action.EDIT, changes=changes))


def _reference(item: Json) -> str:
    target = as_dict(item.get("inlineReference"))
    name = as_text(item.get("name") or target.get("name"))
    return name or base_name(Uri.of(target.get("uri") or target).path)


def _spelling(path: str) -> str:
    """A model may give a name in other capitals than the file has."""
    return one_spelling(path).casefold()
