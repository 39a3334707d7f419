"""The exact changes that Codex reports once it has applied a patch."""

from backscroll_scanner.model import FileChange
from backscroll_scanner.reader_kit.values import as_dict, as_text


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
