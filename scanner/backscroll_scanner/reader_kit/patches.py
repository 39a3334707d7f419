"""The files that a patch changes, in the format of the `apply_patch` tool."""

import ntpath
import posixpath
import re

from backscroll_scanner.model import FileChange

BEGINNING = "*** Begin Patch"

_FILE_LINE = re.compile(r"\n\*\*\* (?:Add|Update|Delete) File: ([^\n]+)")
_MOVE = "\n*** Move to: "


def changes_in_patch(patch: str, folder: str | None) -> tuple[FileChange, ...]:
    """Its hunks have no line numbers."""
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


def located(path: str, folder: str | None) -> str:
    """Recorded changes have absolute paths, and one file should have one name."""
    path = path.strip()
    if folder and folder.startswith("/"):
        return posixpath.normpath(posixpath.join(folder, path))
    if folder and ntpath.isabs(folder):
        return ntpath.normpath(ntpath.join(folder, path))
    return path
