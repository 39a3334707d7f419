"""Counts the hits of the rows in view, once the list has come to rest."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, QTimer

from backscroll.ui import background
from backscroll.ui.threads.rows import words_in
from backscroll.ui.threads.view import ThreadList
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Word

_REST_MS = 400
_MOST_EVENTS = 5000  # counting the hits of a longer thread is not worth the work


class HitCounter(QObject):
    def __init__(self, state: WindowState, view: ThreadList) -> None:
        super().__init__(view)
        self._state, self._view = state, view
        self._words: Sequence[Word] = ()
        self._job = background.Latest(self)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._count)
        view.verticalScrollBar().valueChanged.connect(self._count_later)

    def start(self, words: Sequence[Word]) -> None:
        self._words = words
        self._count_later()

    def stop(self) -> None:
        self._words = ()
        self._rest.stop()
        self._job.cancel()

    def _count_later(self) -> None:
        if self._words:
            self._rest.start()

    def _count(self) -> None:
        library, words, known = self._state.library, self._words, self._view.delegate.hit_counts
        hits = [
            row.hit
            for row in self._view.visible_rows()
            if row.thread.events <= _MOST_EVENTS and (row.key not in known or row.thread.unfinished)
        ]

        def count(cancelled: background.Cancelled, send: Callable[[tuple[str, int]], None]) -> None:
            for hit in hits:
                if not cancelled():
                    positions = library.positions(hit.thread, words_in(hit, words), cancelled)
                    send((hit.thread.key, len(positions)))

        self._job.stream(count, self._take, self._state.complain)

    def _take(self, count: tuple[str, int]) -> None:
        self._view.delegate.hit_counts.update([count])
        self._view.viewport().update()
