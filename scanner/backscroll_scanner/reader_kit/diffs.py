"""Makes the hunks of a unified diff from the ways in which agents record an edit."""

import re

from backscroll_scanner.reader_kit.values import as_dicts, as_int, as_list, as_text

_FIRST_HUNK = re.compile(r"^@@ ", re.MULTILINE)


def diff_of(old: str, new: str) -> str:
    """Give one hunk, whose lines count from the start of `old`.

    Only the common head and tail become context, so that the time is linear in any input.
    """
    before, after = _lines(old), _lines(new)
    if before == after:
        return ""
    head = _common(before, after)
    tail = _common(before[head:][::-1], after[head:][::-1])
    lines = [
        _header(min(1, len(before)), len(before), min(1, len(after)), len(after)),
        *(f" {line}" for line in before[:head]),
        *(f"-{line}" for line in before[head : len(before) - tail]),
        *(f"+{line}" for line in after[head : len(after) - tail]),
        *(f" {line}" for line in before[len(before) - tail :]),
    ]
    return "\n".join(lines) + "\n"


def hunks_in(diff: str) -> str:
    """Drop the lines that name the files."""
    match = _FIRST_HUNK.search(diff)
    return diff[match.start() :] if match else ""


def structured_hunks(patch: object) -> str:
    """Write out the hunks of jsdiff's `structuredPatch`."""
    lines = []
    for hunk in as_dicts(patch):
        numbers = (hunk.get(key) for key in ("oldStart", "oldLines", "newStart", "newLines"))
        lines.append(_header(*(as_int(number) or 0 for number in numbers)))
        lines += map(as_text, as_list(hunk.get("lines")))
    return "\n".join(lines) + "\n" if lines else ""


def _header(old_start: int, old_lines: int, new_start: int, new_lines: int) -> str:
    return f"@@ -{old_start},{old_lines} +{new_start},{new_lines} @@"


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _common(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
