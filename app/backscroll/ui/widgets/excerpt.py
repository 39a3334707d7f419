"""Cuts history text down to what can be laid out within a frame."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from backscroll.text import without_escapes
from backscroll_scanner.index.folding import spans

# Qt gives the last two a meaning of their own, as the edges of frames.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufdd0\ufdd1]")
# Qt's time to wrap an unbroken run grows with the square of its length.
_RUN_CHARACTERS = 2000
_LONG_RUN = re.compile(rf"(?<![^ \n])[^ \n]{{{_RUN_CHARACTERS + 1},}}")
_AROUND_MATCH = 200
_MATCHES = 12
_WINDOW = 8000


class Budget(NamedTuple):
    head_lines: int
    tail_lines: int
    line_characters: int = 120  # on average


class Gap(NamedTuple):
    lines: int
    characters: int

    def __str__(self) -> str:
        if self.lines > 1:
            return f"{self.lines:,} more lines"
        return f"{self.characters:,} more characters"


_SMALL_GAP = Gap(2, 160)


def excerpt(text: str, budget: Budget, words: Sequence[str] = ()) -> list[str | Gap]:
    """Keep a text's head, its tail, and the surroundings of the first matches between."""
    if fits(text, budget):
        return [text]
    head = _reach(text[: budget.head_lines * budget.line_characters], budget.head_lines)
    end = text[-budget.tail_lines * budget.line_characters :]
    tail = len(text) - _reach(end[::-1], budget.tail_lines)
    hidden = islice(_matches(text, words, head, tail), _MATCHES)
    kept = [[0, head]]
    for start, stop in [*(_around(text, *span) for span in hidden), (tail, len(text))]:
        if _is_too_small_to_hide(text, kept[-1][1], start):
            kept[-1][1] = max(kept[-1][1], stop)
        else:
            kept.append([start, stop])
    pieces: list[str | Gap] = []
    shown = 0
    for start, stop in kept:
        if start > shown:
            pieces.append(Gap(text.count("\n", shown, start) - 1, start - shown))
        pieces.append(text[start:stop])
        shown = stop
    return pieces


def fits(text: str, budget: Budget) -> bool:
    """A little over is allowed, since a gap takes room too."""
    lines = budget.head_lines + budget.tail_lines + 4
    return len(text) <= lines * budget.line_characters and text.count("\n") < lines


def printable(text: str) -> str:
    """Drop a terminal's escapes, and break runs that would stall the layout."""
    text = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _LONG_RUN.sub(_broken, _CONTROLS.sub("\ufffd", text))


def one_line(text: str) -> str:
    return " ".join(printable(text[:400]).split())


def _is_too_small_to_hide(text: str, start: int, stop: int) -> bool:
    """The link that stands for a gap takes more room than a line or two would."""
    return stop - start <= _SMALL_GAP.characters and (
        text.count("\n", start, stop) - 1 <= _SMALL_GAP.lines
    )


def _matches(text: str, words: Sequence[str], start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Yield matches that touch a range, a window at a time, since few are wanted."""
    overlap = max(map(len, words), default=0)
    for at in range(max(0, start - overlap), stop, _WINDOW) if words else ():
        for first, last in spans(text[at : at + _WINDOW + overlap], words):
            if first < _WINDOW and at + last > start and at + first < stop:
                yield at + first, at + last


def _broken(match: re.Match[str]) -> str:
    run = match[0]
    return "\n".join(run[at : at + _RUN_CHARACTERS] for at in range(0, len(run), _RUN_CHARACTERS))


def _reach(text: str, lines: int) -> int:
    return len("\n".join(text.split("\n", lines)[:lines]))


def _around(text: str, start: int, stop: int) -> tuple[int, int]:
    before = text[max(0, start - _AROUND_MATCH) : start]
    return start - _reach(before[::-1], 2), stop + _reach(text[stop : stop + _AROUND_MATCH], 2)
