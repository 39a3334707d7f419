"""Finds words in threads, exactly as a plain scan would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from backscroll_scanner.index import chunks
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.index.folding import fold, unfolded, without_colours
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.text import Part, texts_of
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Event, Thread

if TYPE_CHECKING:
    from backscroll_scanner.index.bitmaps import Signatures

Cancelled = Callable[[], bool]

_BEFORE_MATCH = 24
_SNIPPET_CHARACTERS = 160


class Hit(Struct, frozen=True):
    thread: Thread
    position: int | None = None  # of the event that the snippet is from
    snippet: str = ""
    traced: bool = False  # it made what was pasted, and need not hold its text
    # By best match only:
    exact: bool = True
    words: tuple[str, ...] = ()  # folded, as they stand in the thread
    taken_for: tuple[tuple[str, str], ...] = ()  # a typed word, and the one found in its place


class Labels:
    """Every keystroke asks for the labels of all threads, and few have changed since the last."""

    def __init__(self) -> None:
        self._folded: dict[int, tuple[Thread, str]] = {}

    def __call__(self, thread: Thread) -> str:
        known = self._folded.get(thread.row)
        if known is None or known[0] is not thread:
            known = self._folded[thread.row] = thread, fold("\0".join(labels_of(thread)))
        return known[1]


class Matcher:
    """It serves one search, in one transaction."""

    def __init__(
        self, db: Connection, labels: Labels, signatures: "Signatures", cancelled: Cancelled
    ) -> None:
        self.db = db
        self.labels = labels
        self.signatures = signatures
        self.cancelled = cancelled

    def hits(self, threads: Iterable[Thread], words: Sequence[Word]) -> Iterator[Hit]:
        for word in words:
            threads = threads if word.negated else self._narrow(threads, word.text)
        for thread in threads:
            hit = self.hit(thread, words)
            if self.cancelled():
                return
            if hit:
                yield hit

    def satisfies(self, thread: Thread, words: Sequence[Word]) -> bool:
        """Say whether there is a `hit`, at less cost."""
        label = self.labels(thread)
        unsure = [word for word in words if word.parts or word.text not in label]
        return (
            not any(word.negated for word in words if word not in unsure)
            and all(word.negated or self._chunks_for(thread, word.text) for word in unsure)
            and all(any(self.matches(thread, word)) != word.negated for word in unsure)
        )

    def hit(self, thread: Thread, words: Sequence[Word]) -> Hit | None:
        hit = Hit(thread)
        for word in words:
            is_label = not word.parts and word.text in self.labels(thread)
            found = next(self.matches(thread, word), None)
            if bool(found or is_label) == word.negated:
                return None
            if found and hit.position is None:
                hit = Hit(thread, found[0], _snippet_of(found[1], word))
            elif is_label and not hit.snippet:
                label = next(each for each in labels_of(thread) if word.text in fold(each))
                hit = Hit(thread, None, _snippet_of(label, word))
        return hit

    def matches(self, thread: Thread, word: Word) -> Iterator[tuple[int, str]]:
        """Yield the position and the matching text of each event that holds the word."""
        for position, event in self.events_in(self._chunks_for(thread, word.text), word.text):
            if Part.CHANGED_FILE in word.parts and event.changes:
                (event,) = Transcript(self.db, thread.row).as_they_stand([event], position)
            for text in texts_of(event, word.parts):
                if word.text in fold(text):
                    yield position, text
                    break

    def able_to_hold(self, threads: Iterable[Thread], texts: Sequence[str]) -> Iterable[Thread]:
        """Keep those whose signatures allow for any of the folded texts."""
        rows: set[int] = set()
        for text in texts:
            if (candidates := self.signatures.candidates(text)) is None:
                return threads
            rows |= candidates.threads
        return (thread for thread in threads if thread.row in rows)

    def events_near(self, thread: Thread, texts: Sequence[str]) -> Iterator[tuple[int, Event]]:
        """Yield the events, but for undone ones, of the chunks that can hold a folded text."""
        if ids := {chunk for text in texts for chunk in self._chunks_for(thread, text)}:
            outline = Transcript(self.db, thread.row).outline()
            yield from (
                each for each in self.events_in(sorted(ids)) if not outline.is_undone(each[0])
            )

    def events_in(self, ids: Iterable[int], holding: str = "") -> Iterator[tuple[int, Event]]:
        """Yield the events of chunks, but for those whose bytes show that they lack a word."""
        word = holding.encode(errors="replace")
        for chunk in ids:
            if self.cancelled():
                return
            query = "SELECT first, plain, data FROM chunks WHERE id = ?"
            for first, plain, data in self.db.execute(query, (chunk,)):
                is_told = plain and word
                events = chunks.unpack_if_holding(data, word) if is_told else chunks.unpack(data)
                yield from enumerate(events, first)

    def _chunks_for(self, thread: Thread, text: str) -> list[int]:
        if (candidates := self.signatures.candidates(text)) is not None:
            return candidates.of(thread.row)
        query = "SELECT id FROM chunks WHERE thread = ? ORDER BY first"
        return [row[0] for row in self.db.execute(query, (thread.row,))]

    def _narrow(self, threads: Iterable[Thread], text: str) -> Iterable[Thread]:
        """Leave out the threads that cannot match, at the cost of no chunk."""
        if (candidates := self.signatures.candidates(text)) is None:
            return threads
        rows, labels = candidates.threads, self.labels
        return (each for each in threads if each.row in rows or text in labels(each))


def labels_of(thread: Thread) -> tuple[str, ...]:
    return (thread.title, thread.current_branch or "", *thread.all_folders, thread.id, *thread.tags)


def snippet(text: str, folded_at: int, length: int = 0) -> str:
    """Start just before the match, so that a narrow row still shows it."""
    text = without_colours(text)
    ((at, _),) = unfolded(text, [(folded_at, folded_at + 1)])
    start = max(0, at - _BEFORE_MATCH)
    stop = at + max(_SNIPPET_CHARACTERS, length)
    piece = " ".join(text[start:stop].split())
    return f"{'…' * (start > 0)}{piece}{'…' * (stop < len(text))}"


def _snippet_of(text: str, word: Word) -> str:
    return snippet(text, fold(text).find(word.text), len(word.text))
