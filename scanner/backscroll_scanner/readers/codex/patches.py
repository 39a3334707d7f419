"""The files that a patch changes."""

import ntpath
import posixpath
import re

from backscroll_scanner.model import FileChange
from backscroll_scanner.reader_kit.values import as_dict, as_text

BEGINNING = "*** Begin Patch"

_FILE_LINE = re.compile(r"\n\*\*\* (?:Add|Update|Delete) File: ([^\n]+)")
_MOVE = "\n*** Move to: "


def changes_in(patch: str, folder: str | None) -> tuple[FileChange, ...]:
    """Read Codex's own patch format, whose hunks have no line numbers."""
    _, *parts = _FILE_LINE.split(patch.partition("\n*** End Patch")[0])
    changes = []
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        path, hunks = name, body
        if body.startswith(_MOVE):
            changes.append(FileChange(located(name, folder)))
            path, _, hunks = body.removeprefix(_MOVE).partition("\n")
        hunks = hunks.replace("\n*** End of File", "").lstrip("\r\n")
        if hunks and not hunks.startswith("@@"):
            hunks = f"@@\n{hunks}"
        changes.append(FileChange(located(path, folder), hunks and f"{hunks}\n"))
    return tuple(changes)


def recorded_changes(by_path: object) -> tuple[FileChange, ...]:
    changes = []
    for path, value in as_dict(by_path).items():
        change = as_dict(value)
        diff = as_text(change.get("unified_diff")) or _whole_file(
            as_text(change.get("content")), added=change.get("type") == "add"
        )
        if moved_to := as_text(change.get("move_path")):
            changes.append(FileChange(path))
        changes.append(FileChange(moved_to or path, diff))
    return tuple(changes)


def _whole_file(content: str, *, added: bool) -> str:
    if not content:
        return ""
    lines = content.removesuffix("\n").split("\n")
    ranges, sign = (f"-0,0 +1,{len(lines)}", "+") if added else (f"-1,{len(lines)} +0,0", "-")
    return f"@@ {ranges} @@\n" + "".join(f"{sign}{line}\n" for line in lines)


def located(path: str, folder: str | None) -> str:
    """Recorded changes have absolute paths, and one file should have one name."""
    path = path.strip()
    if folder and folder.startswith("/"):
        return posixpath.normpath(posixpath.join(folder, path))
    if folder and ntpath.isabs(folder):
        return ntpath.normpath(ntpath.join(folder, path))
    return path
