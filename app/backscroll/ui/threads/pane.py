"""The search box over the list. It decides which thread is open."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QStackedLayout, QVBoxLayout, QWidget

from backscroll.library.finding import Order
from backscroll.ui import background
from backscroll.ui.search.box import SearchBox
from backscroll.ui.search.finder import Finder, Results
from backscroll.ui.search.order_bar import OrderBar
from backscroll.ui.threads.arrangement import arrange
from backscroll.ui.threads.empty import EmptyList
from backscroll.ui.threads.hidden import HiddenNote
from backscroll.ui.threads.hit_counts import HitCounter
from backscroll.ui.threads.rows import ThreadRow, words_in
from backscroll.ui.threads.view import ThreadList
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import Query, parse


class ListPane(QWidget):
    leaving = Signal()  # the user is about to open another row
    opened = Signal(object, object)  # a Hit or None, and the words to highlight
    picked = Signal()  # a thread's row, by a click
    activated = Signal()  # a thread's row, by Enter or a double click
    listed = Signal()

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.box = SearchBox(state)
        self.order_bar = OrderBar()
        self.list = ThreadList()
        self.empty = EmptyList(state)
        self.note = HiddenNote()
        self.finder = Finder(state, self)
        self.results = Results(Query(), ())
        self.count = 0  # of the threads that are listed
        self.open_key: str | None = None
        self._state = state
        self._chosen_key: str | None = None  # unlike one that was opened for being first
        self._wanted: str | None = None
        self._first_scan = False
        self._is_returning = False  # so the next results leave the open thread open
        self._unfolded: set[str] = set()
        self._counter = HitCounter(state, self.list)
        self.setFocusProxy(self.list)
        self._lay_out()
        self._connect()
        self.finder.find("")

    def _lay_out(self) -> None:
        self._buttons = QHBoxLayout()
        top = QHBoxLayout()
        top.setContentsMargins(8, 8, 8, 6)
        top.addLayout(self._buttons)
        top.addSpacing(4)
        top.addWidget(self.box)
        self._pages = QStackedLayout()
        layout = self._column = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top)
        layout.addWidget(self.order_bar)
        layout.addLayout(self._pages, 1)
        layout.addWidget(self.note)
        self._pages.addWidget(self.list)
        self._pages.addWidget(self.empty)

    def _connect(self) -> None:
        self.box.textChanged.connect(self._find)
        self.box.left.connect(self.setFocus)
        self.order_bar.best_match_chosen.connect(self._use_best_match)
        self.finder.started.connect(self._start)
        self.finder.updated.connect(self._update)
        self.list.chosen.connect(self._open_row)
        self.list.picked.connect(lambda: self._enter_row(self.picked))
        self.list.activated.connect(lambda: self._enter_row(self.activated))
        self.list.fold_toggled.connect(self._toggle)
        self.empty.clear_requested.connect(partial(self._widen, ""))
        self.note.query_chosen.connect(self._widen)
        self._state.threads_changed.connect(self._reveal_wanted)
        self.list.delegate.conversing = self._state.conversing
        self._state.conversing_changed.connect(self.list.viewport().update)
        self._state.status_changed.connect(self._explain)
        self._state.sources_changed.connect(self._explain)

    def add_buttons(self, actions: Iterable[QAction]) -> None:
        """Put them before the search box."""
        for action in actions:
            self._buttons.addWidget(controls.action_button(action))

    def add_bar(self, bar: QWidget) -> None:
        """Put it under the list."""
        self._column.addWidget(bar)

    def focus_search(self) -> None:
        self.box.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.box.selectAll()

    def restore(self, query: str, key: str | None) -> None:
        self.open_key = self._chosen_key = key
        self.box.setText(query)

    def show_first_page(self, page: Results) -> None:
        """List a few threads until all are loaded. The rest then joins them, and nothing moves."""
        self.results = page
        self.list.delegate.set_query(page.query)
        self.list.set_partial(True)
        self.list.set_rows(rows := self._arrange())
        self.note.hide()  # it cannot count yet
        hit = self._hit_to_open(rows)
        self.list.mark_thread(hit.thread.key if hit else None)
        self.list.scrollTo(self.list.currentIndex())

    def open_marked(self) -> None:
        """Open the thread that was marked before there was a page to show it on."""
        if hit := self._hit_to_open(self.list.rows):
            self._open(hit, by_itself=True)

    def return_to(self, query: str, key: str | None) -> None:
        """Open a thread at once, and search again around it."""
        if query != self.box.text():
            self.box.setText(query)
            self._is_returning = True
        thread, self._chosen_key = self._state.threads.get(key or ""), key
        self._open(Hit(thread) if thread else None)
        self.list.scrollTo(self.list.currentIndex())

    def sort_by(self, order: Order) -> None:
        """Chosen during a search, it also takes the place of best match."""
        self.finder.order = order
        self.order_bar.name_order(order)
        if self.order_bar.isVisible():
            self.order_bar.choose(False)
        self._find(self.box.text())

    def reveal(self, key: str, position: int | None = None) -> None:
        """Open a thread, whether or not the query lists it, once the index has it."""
        thread = self._state.threads.get(key)
        if thread is None:
            self._wanted = key
            return
        self._unfold_around(key)
        row, self._chosen_key = self.list.row_with(key), key
        self._open(row.hit if row and position is None else Hit(thread, position))
        self.list.scrollTo(self.list.currentIndex())

    def stop(self) -> None:
        self.finder.stop()
        self._counter.stop()

    def _use_best_match(self, best_match: bool) -> None:
        self.finder.best_match = best_match
        self._find(self.box.text())

    def _find(self, query: str) -> None:
        self._is_returning = False
        self.finder.find(query)

    def _widen(self, query: str) -> None:
        self.box.setFocus()  # the button is about to go
        self.box.setText(query)

    def _reveal_wanted(self) -> None:
        if self._wanted and self._wanted in self._state.threads:
            self.reveal(self._wanted)

    def _start(self, results: Results) -> None:
        joins_first_page = self.list.is_partial and results.query.text == self.results.query.text
        self.results = results
        self.list.set_partial(False)
        if joins_first_page:
            self.list.set_rows(self._arrange())  # also under the pointer, where updates wait
            self._update(results)
            return
        self._counter.stop()
        self.list.delegate.set_query(results.query)
        self.list.mark(None)
        self.list.set_rows(rows := self._arrange())
        self.list.scrollToTop()
        hit = self._hit_to_open(rows)
        self.list.mark_thread(self.open_key if self._is_returning or not hit else hit.thread.key)
        self.list.scrollTo(self.list.currentIndex())
        self.list.viewport().repaint()  # the rows need not wait for the thread to open
        if not self._is_returning:
            self._open(hit)
        self._first_scan = not self._state.threads
        self._announce()

    def _hit_to_open(self, rows: Sequence[ThreadRow]) -> Hit | None:
        """A search opens its best result, but a mere filter keeps to what the user was reading."""
        keep = self.open_key == self._chosen_key or not self.box.text()
        if keep and not self.results.query.sought and (row := self.list.row_showing(self.open_key)):
            return next((run for run in row.runs if run.thread.key == self.open_key), row.hit)
        return rows[0].hit if rows else None

    def _update(self, results: Results) -> None:
        self.results = results
        was_listed = self.list.current is not None
        self.list.update_rows(self._arrange())
        threads, status = self._state.threads, self._state.status
        first = next((row.hit for row in self.list.rows if row.thread.key in threads), None)
        # A first scan does not always meet the newest thread first.
        settling = self._first_scan and self.box.hasFocus()
        if self.open_key in threads and not settling:
            self.list.mark_thread(self.open_key)
            if self._is_returning and not was_listed:
                self.list.scrollTo(self.list.currentIndex())
        elif (first and first.thread.key) != self.open_key:
            self._open(first, by_itself=True)
        self._first_scan &= status is None or status.busy
        self._announce()

    def _arrange(self) -> list[ThreadRow]:
        results, text = self.results, self.box.text()
        rows, self.count, strays = arrange(results, self.finder.order, self._unfolded, date.today())
        self.list.delegate.amounts = results.amounts
        hidden = {**results.hidden, "spawned": strays}
        if rows and not results.query.words:  # a scope is meant to hide the rest
            hidden = {name: hidden.get(name, 0) for name in ("archived", "spawned") if text.strip()}
        self.note.show_hidden(text, hidden, any_shown=bool(rows))
        return rows

    def _announce(self) -> None:
        self._explain()
        self.order_bar.show_hits(self.results.hits)
        self.order_bar.setVisible(bool(self.results.query.sought))
        if self.results.complete:
            self._counter.start(self.results.query.sought)
        self.listed.emit()

    def _explain(self) -> None:
        if empty := not self.list.rows and self._state.loaded:
            self.empty.explain(self.box.text())
        offers = (*self.note.buttons, self.empty.clear, self.empty.add_source)
        shown = (each for each in offers if each.isVisibleTo(each.parentWidget() or self))
        had_focus = self.list.hasFocus()
        self._pages.setCurrentWidget(self.empty if empty else self.list)
        self.setFocusProxy(next(shown, self.box) if empty else self.list)
        if empty and had_focus:
            self.setFocus()

    def _open_row(self, row: ThreadRow) -> None:
        if row.thread.key != self.open_key:
            self.leaving.emit()
        self._chosen_key = row.thread.key
        self._open(row.hit)

    def _open(self, hit: Hit | None, *, by_itself: bool = False) -> None:
        if not by_itself:
            self._wanted, self._first_scan = None, False
        self.open_key = hit.thread.key if hit else None
        self.list.mark_thread(self.open_key)
        if hit and not hit.thread.complete:
            background.run(self, partial(self._state.library.hurry, hit.thread))
        sought = parse(self.box.text()).sought
        self.opened.emit(hit, words_in(hit, sought) if hit else sought)

    def _unfold_around(self, key: str) -> None:
        """Open the folds that hide a thread: of its ancestors, and of the scripted runs."""
        threads, line = self._state.threads, [key]
        while (thread := threads[line[-1]]).spawned and thread.parent_key in threads:
            if thread.parent_key in line:
                break
            line.append(thread.parent_key)
        fold = self.list.row_showing(line[-1])
        if fold and not self.list.row_with(key):
            self._unfolded.update(line[1:], [fold.key])
            self.list.set_rows(self._arrange())

    def _enter_row(self, signal: SignalInstance) -> None:
        row = self.list.current
        if not (row and row.runs):
            signal.emit()
        elif not row.unfolded:
            self._toggle(row)

    def _toggle(self, row: ThreadRow) -> None:
        self._unfolded ^= {row.key}
        self.list.set_rows(self._arrange())
        self.list.mark_thread(self.open_key)
