"""The exact change that an edit made.

Claude Code's patches are made for display, with the tabs that begin a line turned into spaces.
The true lines come from the file's text before and after, or else from the edit's own strings.
"""

from backscroll_scanner.model import FileChange
from backscroll_scanner.reader_kit.diffs import diff_of, structured_hunks
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_int, as_list, as_text


def change_in(details: Json) -> FileChange | None:
    if "structuredPatch" not in details or not (path := as_text(details.get("filePath"))):
        return None
    hunks = as_dicts(details["structuredPatch"])
    if details.get("type") == "create":
        return FileChange(path, diff_of("", as_text(details.get("content"))))
    before, after = _texts(details)
    if "\t" in before or "\t" in after:
        old, new = before.split("\n"), after.split("\n")
        hunks = [hunk | {"lines": _true_lines(hunk, old, new)} for hunk in hunks]
    return FileChange(path, diff) if (diff := structured_hunks(hunks)) else None


def _texts(details: Json) -> tuple[str, str]:
    """Give the file before and after or, if it was not recorded, the parts that were edited."""
    before = as_text(details.get("originalFile") or details.get("originalFileContents"))
    if "content" in details:
        return before, as_text(details["content"])
    edits = [
        (as_text(edit.get("old_string")), as_text(edit.get("new_string")), edit.get("replace_all"))
        for edit in as_dicts(details.get("edits"))
    ] or [
        (
            as_text(details.get("oldString")),
            as_text(details.get("newString")),
            details.get("replaceAll"),
        )
    ]
    if not before:
        return "\n".join(edit[0] for edit in edits), "\n".join(edit[1] for edit in edits)
    after = before
    for old, new, everywhere in edits:
        after = after.replace(old, new, -1 if everywhere and old else 1)
    return before, after


def _true_lines(hunk: Json, old: list[str], new: list[str]) -> list[str]:
    old_at, new_at = ((as_int(hunk.get(key)) or 1) - 1 for key in ("oldStart", "newStart"))
    by_look: dict[str, str] = {}
    lines = []
    for line in map(as_text, as_list(hunk.get("lines"))):
        sign, shown = line[:1], line[1:]
        if shown.startswith("  "):
            source, at = (new, new_at) if sign == "+" else (old, old_at)
            if 0 <= at < len(source) and _displayed(source[at]) == shown:
                line = sign + source[at]
            else:
                by_look = by_look or {_displayed(each): each for each in (*old, *new)}
                line = sign + by_look.get(shown, shown)
        old_at += sign in (" ", "-")
        new_at += sign in (" ", "+")
        lines.append(line)
    return lines


def _displayed(line: str) -> str:
    rest = line.lstrip("\t")
    return "  " * (len(line) - len(rest)) + rest
