"""Searches the index: exactly and in a given order, or by best match."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from backscroll_scanner.index.matching import Cancelled, Hit, Labels, Matcher
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.ranking.request import Request
from backscroll_scanner.index.store import Store, counter
from backscroll_scanner.model import Event, Thread

if TYPE_CHECKING:
    from backscroll_scanner.index.bitmaps import Catalogue


def never() -> bool:
    return False


class Searcher:
    """Any thread may call it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._labels = Labels()
        self._labelled_at = (0, 0)  # generation, dropped threads
        self._catalogue: tuple[tuple[int, ...], Catalogue] | None = None

    def search(
        self, threads: Iterable[Thread], words: Sequence[Word], cancelled: Cancelled = never
    ) -> Iterator[Hit]:
        """Yield those of the threads that match all the words, in their order."""
        with self._matching(cancelled) as matcher:
            yield from matcher.hits(threads, words)

    def rank(
        self,
        request: Request,
        admitted: Sequence[Thread],
        unfiltered: Sequence[Thread],
        cancelled: Cancelled = never,
    ) -> Iterator[Hit]:
        """Yield the best matches first. Pasted text may have looked like a filter by chance."""
        from backscroll_scanner.index.ranking.ranker import Ranker  # numpy is slow to import

        with self._matching(cancelled) as matcher:
            yield from Ranker(matcher, request).hits(admitted, unfiltered)

    def positions(
        self, thread: Thread, words: Sequence[Word], cancelled: Cancelled = never
    ) -> list[int]:
        """Give the positions of all events that hold any of the words."""
        with self._matching(cancelled, thread.row) as matcher:
            return sorted({at for word in words for at, _ in matcher.matches(thread, word)})

    def events_near(
        self, threads: Iterable[Thread], texts: Sequence[str]
    ) -> Iterator[tuple[Thread, int, Event]]:
        """Yield every event that holds one of the texts, and some that do not, with positions."""
        with self._matching(never) as matcher:
            for thread in matcher.able_to_hold(threads, texts):
                for position, event in matcher.events_near(thread, texts):
                    yield thread, position, event

    @contextmanager
    def _matching(self, cancelled: Cancelled, row: int | None = None) -> Iterator[Matcher]:
        """Given a row, the matcher knows only that thread."""
        from backscroll_scanner.index.bitmaps import Catalogue, Signatures  # numpy is slow

        with self._store.reading() as db:
            now = (self._store.generation, counter(db, "dropped threads"))
            if now != self._labelled_at:
                self._labels, self._labelled_at = Labels(), now
            version, known = (*now, counter(db, "revision")), self._catalogue
            if row is not None:
                known = version, Catalogue(db, row)
            elif known is None or known[0] != version:
                known = self._catalogue = version, Catalogue(db)
            yield Matcher(db, self._labels, Signatures(db, known[1]), cancelled)
