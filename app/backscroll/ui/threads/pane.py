"""The search box over the list. It decides which thread is open."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedLayout, QVBoxLayout, QWidget

from backscroll.ui import background
from backscroll.ui.search.box import SearchBox
from backscroll.ui.search.finder import Finder, Order, Results
from backscroll.ui.threads.empty import EmptyList
from backscroll.ui.threads.hidden import HiddenNote
from backscroll.ui.threads.rows import ThreadRow, arrange
from backscroll.ui.threads.view import ThreadList
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Query
from backscroll_scanner.index.search import Hit

_COUNT_AFTER_MS = 400
_MOST_EVENTS_COUNTED = 5000  # counting the hits of a longer thread is not worth the work


class ThreadsPane(QWidget):
    opened = Signal(object, object)  # a Hit or None, and the words to highlight
    listed = Signal()

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumWidth(260)
        self.box = SearchBox(state)
        self.list = ThreadList()
        self.empty = EmptyList(state)
        self.note = HiddenNote()
        self.finder = Finder(state, self)
        self.results = Results(Query(), ())
        self.open_key: str | None = None
        self._state = state
        self._chosen_key: str | None = None  # unlike one that was opened for being first
        self._wanted: str | None = None
        self._first_scan = False
        self._unfolded: set[str] = set()
        self._counting = background.Latest(self)
        self._count_soon = QTimer(self, singleShot=True, interval=_COUNT_AFTER_MS)
        self._lay_out()
        self._connect()
        self.finder.find("")

    def _lay_out(self) -> None:
        top = QVBoxLayout()
        top.setContentsMargins(8, 8, 4, 6)
        top.addWidget(self.box)
        self._pages = QStackedLayout()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top)
        layout.addLayout(self._pages, 1)
        layout.addWidget(self.note)
        self._pages.addWidget(self.list)
        self._pages.addWidget(self.empty)

    def _connect(self) -> None:
        self.box.textChanged.connect(self.finder.find)
        self.box.left.connect(self.list.setFocus)
        self.finder.started.connect(self._start)
        self.finder.updated.connect(self._update)
        self.list.chosen.connect(self._open_row)
        self.list.fold_toggled.connect(self._toggle)
        self.list.verticalScrollBar().valueChanged.connect(self._count_later)
        self._count_soon.timeout.connect(self._count_hits)
        self.empty.clear_requested.connect(self.box.clear)
        self.note.query_chosen.connect(self.box.setText)
        self._state.query_requested.connect(self.box.setText)
        self._state.thread_requested.connect(self.reveal)
        self._state.threads_changed.connect(self._reveal_wanted)
        self._state.status_changed.connect(self._explain)
        self._state.sources_changed.connect(self._explain)

    def focus_search(self) -> None:
        self.box.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.box.selectAll()

    def restore(self, query: str, order: Order, key: str | None) -> None:
        self.open_key = self._chosen_key = key
        self.box.setText(query)
        self.sort_by(order)

    def sort_by(self, order: Order) -> None:
        self.finder.order = order
        self.finder.find(self.box.text())

    def reveal(self, key: str) -> None:
        """Open a thread, whether or not the query lists it, once the index has it."""
        thread = self._state.threads.get(key)
        if thread is None:
            self._wanted = key
            return
        if thread.spawned and thread.parent_key and not self.list.row_with(key):
            self._unfolded.add(thread.parent_key)
            self.list.set_rows(self._arrange())
        row, self._chosen_key = self.list.row_with(key), key
        self._open(row.hit if row else Hit(thread))
        self.list.scrollTo(self.list.currentIndex())

    def stop(self) -> None:
        self.finder.stop()
        self._count_soon.stop()
        self._counting.cancel()

    def _reveal_wanted(self) -> None:
        if self._wanted and self._wanted in self._state.threads:
            self.reveal(self._wanted)

    def _start(self, results: Results) -> None:
        self.results = results
        self._counting.cancel()
        self.list.highlight(results.query.sought)
        self.list.set_rows(rows := self._arrange())
        self.list.scrollToTop()
        # A search opens its best result, but a mere filter keeps to what the user was reading.
        keep = self.open_key == self._chosen_key or not self.box.text()
        row = self.list.row_with(self.open_key) if keep and not results.query.sought else None
        row = row or next(iter(rows), None)
        self.list.mark(row.key if row else None)
        self.list.scrollTo(self.list.currentIndex())
        self.list.viewport().repaint()  # the rows need not wait for the thread to open
        self._open(row.hit if row else None)
        self._first_scan = not self._state.threads
        self._announce()

    def _update(self, results: Results) -> None:
        self.results = results
        self.list.update_rows(self._arrange())
        threads, status = self._state.threads, self._state.status
        first = next((row for row in self.list.rows if row.key in threads), None)
        # A first scan does not always meet the newest thread first.
        settling = self._first_scan and self.box.hasFocus()
        if self.open_key in threads and not settling:
            self.list.mark(self.open_key)
        elif (first and first.key) != self.open_key:
            self._open(first.hit if first else None, by_itself=True)
        self._first_scan &= status is None or status.busy
        self._announce()

    def _arrange(self) -> list[ThreadRow]:
        results, text = self.results, self.box.text()
        rows, strays = arrange(results, self._unfolded)
        hidden = {**results.hidden, "spawned": strays}
        if rows and not results.query.words:  # a scope is meant to hide the rest
            hidden = {name: hidden.get(name, 0) for name in ("archived", "spawned") if text.strip()}
        self.note.show_hidden(text, hidden, any_shown=bool(rows))
        return rows

    def _announce(self) -> None:
        self._explain()
        self._count_later()
        self.listed.emit()

    def _explain(self) -> None:
        if empty := not self.list.rows and self._state.loaded:
            self.empty.explain(self.box.text())
        self._pages.setCurrentWidget(self.empty if empty else self.list)

    def _open_row(self, row: ThreadRow) -> None:
        self._chosen_key = row.key
        self._open(row.hit)

    def _open(self, hit: Hit | None, *, by_itself: bool = False) -> None:
        if not by_itself:
            self._wanted, self._first_scan = None, False
        self.open_key = hit.thread.key if hit else None
        self.list.mark(self.open_key)
        self.opened.emit(hit, self.results.query.sought)

    def _toggle(self, row: ThreadRow) -> None:
        self._unfolded ^= {row.key}
        self.list.set_rows(self._arrange())
        self.list.mark(self.open_key)

    def _count_later(self) -> None:
        if self.results.query.sought and self.results.complete:
            self._count_soon.start()

    def _count_hits(self) -> None:
        library, words = self._state.library, self.results.query.sought
        threads = [
            row.thread
            for row in self.list.visible_rows()
            if row.thread.events <= _MOST_EVENTS_COUNTED
            and (row.key not in self.list.hit_counts or row.thread.unfinished)
        ]

        def count(cancelled: background.Cancelled, send: Callable[[tuple[str, int]], None]) -> None:
            for thread in threads:
                if not cancelled():
                    send((thread.key, len(library.positions(thread, words, cancelled))))

        self._counting.stream(count, self._take_count, self._state.complain)

    def _take_count(self, count: tuple[str, int]) -> None:
        self.list.hit_counts.update([count])
        self.list.viewport().update()
