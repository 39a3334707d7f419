"""Shows an edit that an agent asks to make."""

from difflib import unified_diff


def diff_between(path: str, old: str, new: str) -> str:
    """Give only what changes and the lines around it, so that no change hides far down a file."""
    before, after = (text.split("\n") if text else [] for text in (old, new))
    if not any(lines and lines[-1] for lines in (before, after)):
        before, after = before[:-1], after[:-1]  # what follows the last line's end is no line
    hunks = list(unified_diff(before, after, lineterm=""))[2:]
    return "\n".join([f"--- {path}", f"+++ {path}", *hunks, ""])
