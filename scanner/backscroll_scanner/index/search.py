"""Finds words in threads, exactly as a plain scan would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from backscroll_scanner.index import chunks
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.index.folding import spans as spans
from backscroll_scanner.index.folding import unfolded, without_colours
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.store import Store, counter
from backscroll_scanner.index.text import Part, fold, texts_of
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Event, Thread

if TYPE_CHECKING:
    from backscroll_scanner.index.bitmaps import Candidates

Cancelled = Callable[[], bool]

_BEFORE_MATCH = 24
_SNIPPET_CHARACTERS = 160


class Hit(Struct, frozen=True):
    thread: Thread
    position: int | None = None  # of the event that the snippet is from
    snippet: str = ""


def never() -> bool:
    return False


class Searcher:
    """Any thread may call it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Every keystroke asks for the labels of all threads, and few have changed since the last.
        self._labels: dict[int, tuple[Thread, str]] = {}
        self._labelled_at = (0, 0)  # generation, dropped threads

    def search(
        self, threads: Iterable[Thread], words: Sequence[Word], cancelled: Cancelled = never
    ) -> Iterator[Hit]:
        """Yield those of the threads that match all the words, in their order."""
        with self._store.reading() as db:
            self._forget_dropped(db)
            finders = [_Finder(db, word, cancelled) for word in words]
            for finder in finders:
                if not finder.word.negated:
                    threads = finder.narrow(threads, self._folded_labels)
            for thread in threads:
                hit = _match(thread, self._folded_labels(thread), finders)
                if cancelled():
                    return
                if hit:
                    yield hit

    def positions(
        self, thread: Thread, words: Sequence[Word], cancelled: Cancelled = never
    ) -> list[int]:
        """Give the positions of all events that hold any of the words."""
        with self._store.reading() as db:
            finders = [_Finder(db, word, cancelled, thread.row) for word in words]
            return sorted({position for each in finders for position, _ in each.matches(thread)})

    def _folded_labels(self, thread: Thread) -> str:
        known = self._labels.get(thread.row)
        if known is None or known[0] is not thread:
            known = self._labels[thread.row] = thread, fold("\0".join(_labels(thread)))
        return known[1]

    def _forget_dropped(self, db: Connection) -> None:
        now = (self._store.generation, counter(db, "dropped threads"))
        if now != self._labelled_at:
            self._labels, self._labelled_at = {}, now


class _Finder:
    def __init__(
        self, db: Connection, word: Word, cancelled: Cancelled, row: int | None = None
    ) -> None:
        from backscroll_scanner.index import bitmaps  # numpy is slow to import

        self.word = word
        self._db = db
        self._cancelled = cancelled
        self._candidates: Candidates | None = bitmaps.candidates(db, word.text, row)

    def narrow(
        self, threads: Iterable[Thread], labels: Callable[[Thread], str]
    ) -> Iterable[Thread]:
        """Leave out the threads that cannot match, at the cost of no chunk."""
        if self._candidates is None:
            return threads
        rows, text = self._candidates.threads, self.word.text
        return (each for each in threads if each.row in rows or text in labels(each))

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
            for first, plain, data in self._db.execute(query, (chunk,)):
                yield first, chunks.unpack_if_holding(data, word) if plain else chunks.unpack(data)


def _match(thread: Thread, folded_labels: str, finders: Sequence[_Finder]) -> Hit | None:
    labelled = [not each.word.parts and each.word.text in folded_labels for each in finders]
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
    return (thread.title, thread.current_branch or "", *thread.all_folders, thread.id, *thread.tags)


def _snippet(text: str, word: Word) -> str:
    """Start just before the match, so that a narrow row still shows it."""
    text = without_colours(text)
    found = fold(text).find(word.text)
    ((at, _),) = unfolded(text, [(found, found + 1)])
    start = max(0, at - _BEFORE_MATCH)
    stop = at + max(_SNIPPET_CHARACTERS, len(word.text))
    piece = " ".join(text[start:stop].split())
    return f"{'…' * (start > 0)}{piece}{'…' * (stop < len(text))}"
