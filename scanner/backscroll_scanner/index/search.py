"""Finds words in threads, exactly as a plain scan would."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from backscroll_scanner.index import chunks
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.store import Store
from backscroll_scanner.index.text import Part, fold, texts_of
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Event, Thread

if TYPE_CHECKING:
    from backscroll_scanner.index.bitmaps import Candidates

Cancelled = Callable[[], bool]

_BEFORE_MATCH = 24
_SNIPPET_CHARACTERS = 160

# Every keystroke asks for the labels of all threads, and few of them have changed since the last.
_known_labels: dict[int, tuple[Thread, str]] = {}


class Hit(Struct, frozen=True):
    thread: Thread
    position: int | None = None  # of the event that the snippet is from
    snippet: str = ""


def search(
    store: Store,
    threads: Iterable[Thread],
    words: Sequence[Word],
    cancelled: Cancelled = lambda: False,
) -> Iterator[Hit]:
    """Yield those of the threads that match all the words, in their order."""
    if not words:
        yield from map(Hit, threads)
        return
    with store.reading() as db:
        finders = [_Finder(db, word, cancelled) for word in words]
        for finder in finders:
            threads = threads if finder.word.negated else finder.narrow(threads)
        for thread in threads:
            hit = _match(thread, finders)
            if cancelled():
                return
            if hit:
                yield hit


def positions(
    store: Store, thread: Thread, words: Sequence[Word], cancelled: Cancelled = lambda: False
) -> list[int]:
    """Give the positions of all events that hold any of the words."""
    with store.reading() as db:
        finders = [_Finder(db, word, cancelled, thread.row) for word in words]
        return sorted({position for each in finders for position, _ in each.matches(thread)})


def named_first(threads: Sequence[Thread], words: Sequence[Word]) -> Sequence[Thread]:
    """Move to the front the threads whose title and branch alone hold all the words."""
    named = threads
    for text in (word.text for word in words):
        named = [t for t in named if text in f"{t.title}\0{t.current_branch or ''}".casefold()]
    if len(named) in (0, len(threads)):
        return threads
    moved = set(map(id, named))
    return [*named, *(thread for thread in threads if id(thread) not in moved)]


def spans(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Give where folded words occur in a text, although folding can change its length."""
    pattern = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    folded = fold(text)
    found = [match.span() for match in re.finditer(pattern, folded)] if pattern else []
    if found and len(folded) != len(text):
        origins = [at for at, character in enumerate(text) for _ in fold(character)]
        return [(origins[start], origins[stop - 1] + 1) for start, stop in found]
    return found


class _Finder:
    def __init__(
        self, db: sqlite3.Connection, word: Word, cancelled: Cancelled, row: int | None = None
    ) -> None:
        from backscroll_scanner.index import bitmaps  # numpy is slow to import

        self.word = word
        self._db = db
        self._cancelled = cancelled
        self._candidates: Candidates | None = bitmaps.candidates(db, word.text, row)

    def narrow(self, threads: Iterable[Thread]) -> Iterable[Thread]:
        """Leave out the threads that cannot match, at the cost of no chunk."""
        if self._candidates is None:
            return threads
        rows, text = self._candidates.threads, self.word.text
        return (each for each in threads if each.row in rows or text in _folded_labels(each))

    def matches(self, thread: Thread) -> Iterator[tuple[int, str]]:
        """Yield the position and the matching text of each event that holds the word."""
        word = self.word
        for first, events in self._chunks(thread):
            for position, event in enumerate(events, first):
                if Part.CHANGED_FILE in word.parts and event.changes:
                    (event,) = Transcript(self._db, thread.row).as_they_stand([event], position)
                for text in texts_of(event, word.parts):
                    if word.text in fold(text):
                        yield position, text
                        break

    def _chunks(self, thread: Thread) -> Iterator[tuple[int, list[Event]]]:
        if self._candidates is None:
            query = "SELECT id FROM chunks WHERE thread = ? ORDER BY first"
            ids: Iterable[int] = (row[0] for row in self._db.execute(query, (thread.row,)))
        else:
            ids = self._candidates.of(thread.row)
        word = self.word.text.encode(errors="replace")
        for chunk in ids:
            if self._cancelled():
                return
            query = "SELECT first, plain, data FROM chunks WHERE id = ?"
            for first, plain, data in self._db.execute(query, (chunk,)).fetchall():
                yield first, chunks.unpack_if_holding(data, word) if plain else chunks.unpack(data)


def _match(thread: Thread, finders: Sequence[_Finder]) -> Hit | None:
    folded = _folded_labels(thread)
    labelled = [not each.word.parts and each.word.text in folded for each in finders]
    hit = Hit(thread)
    for finder, is_label in zip(finders, labelled, strict=True):
        found = next(finder.matches(thread), None)
        if bool(found or is_label) == finder.word.negated:
            return None
        if found and hit.position is None:
            hit = Hit(thread, found[0], _snippet(found[1], finder.word))
        elif is_label and not hit.snippet:
            label = next(each for each in _labels(thread) if finder.word.text in fold(each))
            hit = Hit(thread, None, _snippet(label, finder.word))
    return hit


def _labels(thread: Thread) -> tuple[str, ...]:
    folders = (thread.cwd or "", thread.latest_cwd or "")
    return (thread.title, thread.current_branch or "", *folders, thread.id, *thread.tags)


def _folded_labels(thread: Thread) -> str:
    known = _known_labels.get(thread.row)
    if known is None or known[0] is not thread:
        known = _known_labels[thread.row] = thread, fold("\0".join(_labels(thread)))
    return known[1]


def _snippet(text: str, word: Word) -> str:
    """Start just before the match, so that a narrow row still shows it."""
    folded = fold(text)
    at = folded.find(word.text)
    while (excess := len(fold(text[:at])) - folded.find(word.text)) > 0:
        at -= max(1, excess // 3)  # a character folds to three at most
    start = max(0, at - _BEFORE_MATCH)
    stop = at + max(_SNIPPET_CHARACTERS, len(word.text))
    piece = " ".join(text[start:stop].split())
    return f"{'…' * (start > 0)}{piece}{'…' * (stop < len(text))}"
