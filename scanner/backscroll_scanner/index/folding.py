"""Makes texts that read alike compare alike, and finds a folded word in the text as written."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")
_MAY_CHANGE_LENGTH = re.compile(rf"{_COLOUR.pattern}|[^\x1b]?[^\0-\x7f]+")
_ASCII = bytes(range(128))
_KEEP = "surrogatepass"  # a typed query may hold half a character
_SHORT = 200
_LONGEST_LETTER = 32  # with its accents


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def fold(text: str) -> str:
    """Drop case and a terminal's colour codes, and compose letters with their accents."""
    text = without_colours(text)
    if text.isascii():
        return text.lower()
    if len(text) > _SHORT and folds_as_ascii(encoded := text.encode(errors=_KEEP)):
        return encoded.lower().decode(errors=_KEEP)  # mostly it has only a dash or an arrow
    return _fold_wide(text)


def folds_as_ascii(encoded: bytes) -> bool:
    """Say whether folding UTF-8 would only lower A to Z. This is much quicker than folding it."""
    if b"\x1b" in encoded:
        return False
    wide = "" if encoded.isascii() else encoded.translate(None, _ASCII).decode(errors=_KEEP)
    return _fold_wide(wide) == wide and not any(map(unicodedata.combining, set(wide)))


def _fold_wide(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def spans(text: str, words: Iterable[str]) -> list[Span]:
    """Give where folded words occur in a text, although folding can change its length."""
    pattern = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    found = [match.span() for match in re.finditer(pattern, fold(text))] if pattern else []
    return unfolded(text, found)


def unfolded(text: str, found: list[Span]) -> list[Span]:
    """Turn ascending spans of the folded text into spans of the text."""
    if not found or folds_as_ascii(text.encode(errors=_KEEP)):
        return found
    starts, pieces = [0], [(0, 0, 0)]  # folded start; folded end, and start and end in the text
    shift = 0
    for start, stop, length in _changed_pieces(text):
        if start - shift > found[-1][1]:
            break
        starts.append(start - shift)
        pieces.append((start - shift + length, start, stop))
        shift += stop - start - length

    def origin(at: int) -> Span:
        end, start, stop = pieces[bisect_right(starts, at) - 1]
        return (start, stop) if at < end else (stop + at - end, stop + at - end + 1)

    return [(origin(start)[0], origin(stop - 1)[1]) for start, stop in found]


def _changed_pieces(text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and folded length of each code or letter whose length changes."""
    for run in _MAY_CHANGE_LENGTH.finditer(text):
        start, end = run.span()
        if run[0][0] == "\x1b":
            yield start, end, 0
        elif fold(run[0]) != run[0].lower() or len(run[0].lower()) != end - start:
            while start < end:
                stop = start + 1
                while stop < min(end, start + _LONGEST_LETTER) and _joins(
                    text[start:stop], text[stop]
                ):
                    stop += 1
                if (length := len(fold(text[start:stop]))) != stop - start:
                    yield start, stop, length
                start = stop


def _joins(letter: str, character: str) -> bool:
    is_accent = bool(unicodedata.combining(character))
    return is_accent or fold(letter + character) != fold(letter) + fold(character)
