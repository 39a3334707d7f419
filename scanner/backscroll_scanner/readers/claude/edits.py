"""The exact change that an edit made.

Claude Code's patches are made for display, with the tabs that begin a line turned into spaces.
The true lines come from the file's text before and after, or else from the edit's own strings.
"""

from backscroll_scanner.model import FileChange
from backscroll_scanner.reader_kit.diffs import diff_of, structured_hunks
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_int, as_list, as_text, as_texts

_CONTEXT_CHARACTERS = 2000

Edit = tuple[str, str, bool]  # the old text, the new text, and whether each occurrence is meant


def change_in(details: Json) -> FileChange | None:
    if "structuredPatch" not in details or not (path := as_text(details.get("filePath"))):
        return None
    if details.get("type") == "create":
        return FileChange(path, diff_of("", as_text(details.get("content"))))
    hunks, edits = as_dicts(details["structuredPatch"]), _edits_in(details)
    before = as_text(details.get("originalFile") or details.get("originalFileContents"))
    if not before:
        hunks = _matched_by_look(hunks, edits)
    elif "\t" in before or any("\t" in new for _, new, _ in edits):
        skipped, before = _near_edits(before, edits)
        after = as_text(details["content"]) if "content" in details else _edited(before, edits)
        hunks = _matched_by_number(hunks, before, after, skipped)
    return FileChange(path, diff) if (diff := structured_hunks(hunks)) else None


def _edits_in(details: Json) -> list[Edit]:
    if "content" in details:
        return [("", as_text(details["content"]), False)]
    if "edits" in details:
        return [
            _edit(each, "old_string", "new_string", "replace_all")
            for each in as_dicts(details["edits"])
        ]
    return [_edit(details, "oldString", "newString", "replaceAll")]


def _edit(fields: Json, old: str, new: str, everywhere: str) -> Edit:
    return as_text(fields.get(old)), as_text(fields.get(new)), fields.get(everywhere) is True


def _edited(text: str, edits: list[Edit]) -> str:
    for old, new, everywhere in edits:
        if not new and not old.endswith("\n") and f"{old}\n" in text:
            old += "\n"  # as Claude Code does, so that no empty line is left
        text = text.replace(old, new, -1 if everywhere and old else 1)
    return text


def _near_edits(text: str, edits: list[Edit]) -> tuple[int, str]:
    """Cut off the lines well above the first edit, which are slow to split, and count them."""
    first = min((text.find(old) for old, _, _ in edits), default=0)
    cut = text.rfind("\n", 0, max(0, first - _CONTEXT_CHARACTERS)) + 1
    return text.count("\n", 0, cut), text[cut:]


def _matched_by_number(hunks: list[Json], before: str, after: str, skipped: int) -> list[Json]:
    matched = []
    for hunk in hunks:
        shown = [line for line in as_list(hunk.get("lines")) if isinstance(line, str)]
        old = iter(_lines_from(before, _index(hunk, "oldStart") - skipped, len(shown)))
        new = iter(_lines_from(after, _index(hunk, "newStart") - skipped, len(shown)))
        lines = []
        for line in shown:
            sign = line[:1]
            true = next(new, "") if sign in " +" else ""
            true = next(old, "") if sign in " -" else true
            lines.append(sign + true if true.lstrip() == line[1:].lstrip() else line)
        matched.append(hunk | {"lines": lines})
    return matched


def _index(hunk: Json, key: str) -> int:
    return (as_int(hunk.get(key)) or 1) - 1


def _lines_from(text: str, start: int, count: int) -> list[str]:
    """A line above the text's beginning is given as empty."""
    stop = max(0, start + count)
    return [""] * min(count, -start) + text.split("\n", stop)[max(0, start) : stop]


def _matched_by_look(hunks: list[Json], edits: list[Edit]) -> list[Json]:
    texts = (text for old, new, _ in edits for text in (old, new))
    true = {_displayed(line): line for text in texts for line in text.split("\n")}
    matched = []
    for hunk in hunks:
        shown = as_texts(hunk.get("lines"))
        matched.append(
            hunk | {"lines": [line[:1] + true.get(line[1:], line[1:]) for line in shown]}
        )
    return matched


def _displayed(line: str) -> str:
    rest = line.lstrip("\t")
    return "  " * (len(line) - len(rest)) + rest
