"""Counts what the saved searches find, in the background and not too often."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from backscroll.library.finding import Search
from backscroll.ui import background
from backscroll.ui.scopes.saved import SavedSearches
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Thread

_PAUSE_MS = 1000


class SavedCounts(QObject):
    """Close matches are not counted: an exact search need only read the threads that changed."""

    changed = Signal()

    def __init__(self, state: WindowState, saved: SavedSearches) -> None:
        super().__init__(saved)
        self.by_query: Mapping[str, int] = {}
        self._state, self._saved = state, saved
        self._searches: dict[str, Search] = {}
        self._is_counting = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._count)
        saved.changed.connect(self._count_soon)
        state.threads_changed.connect(self._count_soon)

    def _count_soon(self) -> None:
        if self._saved.searches and not self._pause.isActive():
            self._pause.start()

    def _count(self) -> None:
        state = self._state
        if self._is_counting or not state.loaded or (state.status and state.status.busy):
            self._count_soon()
            return
        self._is_counting = True
        self._searches = {
            query: self._searches.get(query) or _search_for(state, query)
            for query in self._saved.searches.values()
        }
        count = partial(_count, self._searches, list(state.threads.values()))
        background.run(self, count, self._take, self._fail)

    def _take(self, counts: Mapping[str, int]) -> None:
        self._is_counting = False
        if counts != self.by_query:
            self.by_query = counts
            self.changed.emit()

    def _fail(self, _: Exception) -> None:
        """The counts are unknown then. Choosing a search tells why."""
        self._take({})


def _search_for(state: WindowState, text: str) -> Search:
    """As in the list, a sub-agent has a row of its own only if it holds the words."""
    query = parse(text)
    return state.library.find(query, "newest", "spawned" if query.words else "listed")


def _count(searches: Mapping[str, Search], threads: Sequence[Thread]) -> dict[str, int]:
    return {query: sum(1 for _ in search.hits(threads)) for query, search in searches.items()}
