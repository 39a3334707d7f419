"""The main window: scopes, threads and the reader, side by side."""

from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QSplitter, QVBoxLayout, QWidget

from backscroll.errors import UserError
from backscroll.ui import background, layout, theme
from backscroll.ui.layout import Layout
from backscroll.ui.menus import Menus
from backscroll.ui.organise.actions import OrganiseActions
from backscroll.ui.organise.retention import RetentionBanner
from backscroll.ui.scopes import tree
from backscroll.ui.scopes.view import ScopeList
from backscroll.ui.status import Complaint, StatusBar
from backscroll.ui.thread_pane.pane import ReaderPane
from backscroll.ui.threads.pane import ThreadsPane
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.search import Hit
from backscroll_scanner.model import Thread

_SIZE = (1240, 780)
_PANE_WIDTHS = (224, 356, 660)


class MainWindow(QMainWindow):
    closed = Signal()  # Qt does not quit by itself for a window that hid before it closed

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Backscroll")
        self.state = state
        self.open_thread: Thread | None = None
        self.complaint = Complaint(state)
        self.scopes = ScopeList(state)
        self.threads = ThreadsPane(state)
        self.reader = ReaderPane(state, self)
        self.organise = OrganiseActions(state, self)
        self.status = StatusBar(state)
        self.panes = QSplitter(handleWidth=1)
        self.panes.setObjectName("panes")
        self._lay_out()
        self._connect()
        self._restore()
        self.menus = Menus(self)
        self.threads.focus_search()

    def _lay_out(self) -> None:
        for pane in (self.scopes, self.threads, self.reader):
            self.panes.addWidget(pane)
        self.panes.setStretchFactor(2, 1)
        self.panes.setCollapsible(1, False)
        self.panes.setCollapsible(2, False)
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.complaint)
        column.addWidget(RetentionBanner(self.state, self))
        column.addWidget(self.panes, 1)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        self.scopes.query_chosen.connect(self.threads.box.setText)
        self.threads.box.textChanged.connect(self.scopes.follow)
        self.threads.opened.connect(self._open)
        self.threads.listed.connect(self._show_count)
        self.threads.list.activated.connect(self.focus_reader)
        self.state.threads_changed.connect(self._follow_open_thread)
        self.state.settings_changed.connect(self._apply_theme)

    def focus_reader(self) -> None:
        self.reader.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def toggle_scopes(self) -> None:
        scopes, threads, reader = self.panes.sizes()
        width = 0 if scopes else _PANE_WIDTHS[0]
        self.panes.setSizes([width, threads, reader + scopes - width])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.reader.may_close():
            event.ignore()
            return
        remembered = self._layout()
        background.run(self, lambda: _save(remembered))
        self.threads.stop()
        self.state.close()
        self.hide()  # children may take a while to end
        QGuiApplication.sync()
        self.reader.shut_down()
        event.accept()
        self.closed.emit()

    def _open(self, hit: Hit | None, words: Sequence[Word]) -> None:
        thread = self.state.threads.get(hit.thread.key, hit.thread) if hit else None
        self.open_thread = thread
        self.organise.set_thread(thread)
        self.reader.show_thread(thread, words, hit.position if hit else None)

    def _follow_open_thread(self) -> None:
        thread = self.open_thread and self.state.threads.get(self.open_thread.key)
        if thread and thread != self.open_thread:
            self.open_thread = thread
            self.organise.set_thread(thread)
            self.reader.update_thread(thread)

    def _show_count(self) -> None:
        searching = not self.threads.results.complete
        self.status.show_count(len(self.threads.list.rows), searching=searching)

    def _apply_theme(self) -> None:
        theme.choose(self.state.library.settings.window.theme)

    def _restore(self) -> None:
        try:
            remembered = layout.load()
        except UserError as error:
            self.state.complain(error)
            remembered = Layout()
        if not self.restoreGeometry(remembered.geometry):
            self.resize(*_SIZE)
        if not self.panes.restoreState(remembered.panes):
            self.panes.setSizes(_PANE_WIDTHS)
        self.scopes.toggled = set(remembered.toggled_scopes)
        self.threads.restore(remembered.filters, remembered.order, remembered.thread)

    def _layout(self) -> Layout:
        return Layout(
            geometry=bytes(self.saveGeometry().data()),
            panes=bytes(self.panes.saveState().data()),
            order=self.threads.finder.order,
            filters=tree.scope_of(self.threads.box.text()),
            thread=self.threads.open_key,
            toggled_scopes=frozenset(self.scopes.toggled),
        )


def _save(remembered: Layout) -> None:
    with suppress(UserError):  # the window is gone, and only a convenience is lost
        layout.save(remembered)
