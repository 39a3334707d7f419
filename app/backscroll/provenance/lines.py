"""Compares the lines of a commit with those that a call wrote."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil

from backscroll.provenance.changes import applied_changes
from backscroll_scanner.model import Action, Event
from backscroll_scanner.places import base_name

Line = tuple[str, str]  # a path, and a line without its white space

_LINE_CHARACTERS = 8  # shorter lines, such as a closing brace, are anybody's
_WORDS_SOUGHT = 12
_WORD_CHARACTERS = 80


def lines_written(event: Event, files: Mapping[str, set[str]]) -> Iterator[Line]:
    for change in applied_changes(event):
        parts = change.path.replace("\\", "/").split("/")
        endings = ("/".join(parts[at:]) for at in range(len(parts)))
        if path := next((ending for ending in endings if ending in files), None):
            added = (line[1:] for line in change.diff.split("\n") if line.startswith("+"))
            yield from ((path, text) for text in files[path].intersection(map(squeezed, added)))
    if event.action is Action.RUN and "<<" in event.input and not (event.changes or event.declined):
        typed = set(map(squeezed, event.input.split("\n")))  # a here-document
        for path, texts in files.items():
            if base_name(path) in event.input:
                yield from ((path, text) for text in texts & typed)


def telling(lines: Mapping[str, Iterable[str]]) -> set[Line]:
    found = ((path, squeezed(line)) for path, each in lines.items() for line in each)
    return {line for line in found if len(line[1]) >= _LINE_CHARACTERS}


def squeezed(line: str) -> str:
    """A formatter may have moved the white space between the edit and the commit."""
    return "".join(line.split())


def rare_words(lines: Sequence[str]) -> list[str]:
    """Give the longest word of each stretch of the lines. A formatter leaves words whole."""
    step = max(1, ceil(len(lines) / _WORDS_SOUGHT))
    stretches = (" ".join(lines[at : at + step]).split() for at in range(0, len(lines), step))
    longest = [max(words, key=len)[:_WORD_CHARACTERS] for words in stretches if words]
    return [word for word in longest if len(word) >= _LINE_CHARACTERS] or longest


def holds_any(event: Event, words: Iterable[str]) -> bool:
    texts = [event.input, *(change.diff for change in event.changes)]
    return any(word in text for word in words for text in texts)
