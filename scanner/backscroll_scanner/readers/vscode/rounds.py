"""What the model asked of each tool and got back. A turn stores that apart from what it shows."""

import re
from typing import NamedTuple

from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, embedded

_REFUSED_BEFORE_SHOWN = "ERROR: Your input to the tool was invalid"
# The others differ only in their prefix and their case.
_MODEL_NAMES = {
    "copilot_replaceString": "replace_string_in_file",
    "copilot_multiReplaceString": "multi_replace_string_in_file",
    "copilot_insertEdit": "insert_edit_into_file",
    "copilot_findTextInFiles": "grep_search",
    "copilot_findFiles": "file_search",
    "copilot_searchCodebase": "semantic_search",
    "copilot_listDirectory": "list_dir",
    "copilot_fetchWebPage": "fetch_webpage",
}
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Request(NamedTuple):
    id: str
    name: str
    arguments: Json


class Rounds:
    """It lasts a whole chat, since a call that waits for "Continue" is shown in the next turn."""

    def __init__(self) -> None:
        self._waiting: list[Request] = []
        self._results: Json = {}

    def begin(self, metadata: Json, *, goes_on: bool) -> None:
        left = [each for each in self._waiting if goes_on and each.id not in self._results]
        self._results = as_dict(metadata.get("toolCallResults"))
        asked = (
            Request(as_text(call.get("id")), as_text(call.get("name")), embedded(arguments))
            for each in as_dicts(metadata.get("toolCallRounds"))
            for call in as_dicts(each.get("toolCalls"))
            for arguments in [call.get("arguments")]
        )
        shown = (each for each in asked if not self.result(each).startswith(_REFUSED_BEFORE_SHOWN))
        self._waiting = [*left, *shown]

    def take(self, name: str, call_id: str, file_name: str) -> Request | None:
        """Most versions give the two lists other ids, so the tool and its file must do."""
        named = [each for each in self._waiting if each.name == name]
        by_id = [each for each in self._waiting if call_id and each.id.startswith(f"{call_id}__")]
        by_file = [e for e in named if as_text(e.arguments.get("filePath")).endswith(file_name)]
        if request := next(iter(by_id or by_file or named), None):
            self._waiting.remove(request)
        return request

    def result(self, request: Request) -> str:
        """Flatten the tree that the model's text was rendered from."""
        texts: list[str] = []
        pending: list[object] = [self._results.get(request.id)]
        while pending:
            node = pending.pop()
            if isinstance(node, list):
                pending.extend(reversed(node))
            elif isinstance(node, str):
                texts += [node] if node else []
            elif isinstance(node, dict):
                if node.get("lineBreakBefore") and texts and not texts[-1].endswith("\n"):
                    texts.append("\n")
                keys = ("text", "children", "node", "value", "content")
                pending.append(next((node[key] for key in keys if key in node), None))
        return "".join(texts)


def model_name(tool_id: str) -> str:
    if tool_id in _MODEL_NAMES or not tool_id.startswith("copilot_"):
        return _MODEL_NAMES.get(tool_id, tool_id)
    return _CAPITAL.sub("_", tool_id.removeprefix("copilot_")).lower()
