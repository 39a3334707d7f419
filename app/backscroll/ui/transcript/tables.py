"""Finds the tables of a reply that are too large to be laid out as a grid within a frame."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from operator import itemgetter

FENCED_CODE = r"^[ \t>]*+(?:[-*+] |\d+\. )?(?P<fence>```+|~~~+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"

_CELLS_A_GRID = 160
_CELLS_A_REPLY = 600
_WIDEST_ALIGNED = 120  # characters; padding would only make longer rows wrap more
_TABLE_OR_CODE = re.compile(
    FENCED_CODE + r"|^(?P<table>[^\n|]*+\|.*\n(?=[ :|]*-)[ :-]*+\|[ :|-]*+(?:\n[^\n|]*+\|.*)*)",
    re.MULTILINE,
)
_MARKS = re.compile(r"(\*\*|`)([^*`|\n]+)\1")
_BORDER = re.compile(r"(?<!\\)\|")


def split_at_large_tables(markdown: str) -> Iterator[tuple[str, bool]]:
    """Yield stretches of Markdown, and each large table as plain text in aligned columns."""
    start, room = 0, _CELLS_A_REPLY
    for match in _TABLE_OR_CODE.finditer(markdown) if "|" in markdown else ():
        if table := match["table"]:
            lines = table.split("\n")
            if (cells := len(lines) * len(_cells_of(lines[1]))) <= min(room, _CELLS_A_GRID):
                room -= cells
                continue
            if before := markdown[start : match.start()].strip():
                yield before, False
            yield _aligned(table), True
            start = match.end()
    if not start or markdown[start:].strip():
        yield markdown[start:], False


def _cells_of(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return list(map(str.strip, _BORDER.split(inner) if "\\" in inner else inner.split("|")))


def _aligned(table: str) -> str:
    heading, _, *lines = _MARKS.sub(itemgetter(2), table).split("\n")
    rows = list(map(_cells_of, (heading, *lines)))
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    if sum(widths) + 2 * len(widths) > _WIDEST_ALIGNED:
        return table
    rows.insert(1, ["─" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
