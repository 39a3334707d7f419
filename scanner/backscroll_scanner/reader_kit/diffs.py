"""Makes the hunks of a unified diff from the ways in which agents record an edit."""

import re

from backscroll_scanner.reader_kit.values import as_dicts, as_int, as_texts

_FIRST_HUNK = re.compile(r"^@@ ", re.MULTILINE)
_RANGES = ("oldStart", "oldLines", "newStart", "newLines")


def diff_of(old: str, new: str) -> str:
    """Give one hunk, whose lines count from the start of `old`.

    Only the common head and tail become context, so that the time is linear in any input.
    """
    before, after = _lines(old), _lines(new)
    if before == after:
        return ""
    head = _common(before, after)
    tail = _common(before[head:][::-1], after[head:][::-1])
    return "".join(
        (
            _header(min(1, len(before)), len(before), min(1, len(after)), len(after)),
            _signed(" ", before[:head]),
            _signed("-", before[head : len(before) - tail]),
            _signed("+", after[head : len(after) - tail]),
            _signed(" ", before[len(before) - tail :]),
            "\n",
        )
    )


def hunks_in(diff: str) -> str:
    """Drop the lines that name the files."""
    match = _FIRST_HUNK.search(diff)
    return diff[match.start() :] if match else ""


def structured_hunks(patch: object) -> str:
    """Write out the hunks of jsdiff's `structuredPatch`."""
    lines = []
    for hunk in as_dicts(patch):
        lines.append(_header(*[as_int(hunk.get(key)) or 0 for key in _RANGES]))
        lines += as_texts(hunk.get("lines"))
    return "\n".join(lines) + "\n" if lines else ""


def _header(old_start: int, old_lines: int, new_start: int, new_lines: int) -> str:
    return f"@@ -{old_start},{old_lines} +{new_start},{new_lines} @@"


def _signed(sign: str, lines: list[str]) -> str:
    """Put a line break and the sign before each."""
    return f"\n{sign}".join(["", *lines])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _common(first: list[str], second: list[str]) -> int:
    count = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        count += 1
    return count
