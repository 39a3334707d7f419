"""The main window: the frame of panes, with its banners, menus and status bar."""

from contextlib import suppress

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.ui import background, first_page, layout, theme
from backscroll.ui.frame.frame import Frame
from backscroll.ui.layout import Layout
from backscroll.ui.menus import TITLES, Menus
from backscroll.ui.organise.retention import RetentionBanner
from backscroll.ui.scopes import tree
from backscroll.ui.status import Complaint, StatusBar
from backscroll.ui.widgets.tab_order import ReadingOrderWindow
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

_SIZE = (1240, 780)
_LEAST_WIDTH = 480
_AFTER_START_MS = 500


class MainWindow(ReadingOrderWindow):
    closed = Signal()  # Qt does not quit by itself for a window that hid before it closed

    def __init__(self, state: WindowState, *, whole: bool = True) -> None:
        """Unless it is `whole`, it can be drawn, but must get no input until `complete`."""
        super().__init__()
        self.setWindowTitle("Backscroll")
        self.setMinimumWidth(_LEAST_WIDTH)
        self.state = state
        self._is_whole = self._close_when_whole = False
        self.complaint = Complaint(state)
        self.frame = frame = Frame(state)
        self.scopes, self.threads = frame.scopes, frame.threads
        self.status = StatusBar(state)
        self._menus = [self.menuBar().addMenu(title) for title in TITLES]
        self._remembered = self._load_layout()
        self._lay_out()
        self._restore()
        self.threads.focus_search()
        self.threads.listed.connect(self._show_count)
        state.settings_changed.connect(self._apply_theme)
        if whole:
            self.complete()

    def complete(self) -> None:
        """Import and build all that the list can be drawn without. None of it moves the list."""
        from backscroll.ui.frame.thread_window import ThreadWindows
        from backscroll.ui.organise.actions import OrganiseActions

        self.frame.complete()
        self.thread_pane = self.frame.thread_pane
        self.thread_pane.side_panel.open_tab(self._remembered.side_tab, focus=False)
        self.thread_windows = ThreadWindows(self.state, self.thread_pane)
        self.organise = OrganiseActions(self.state, self)
        self.threads.add_bar(self.organise.bar)
        actions = [self.thread_windows.open, *self.organise.menu_actions()]
        self.menus = Menus(self, self._menus, self.state, self.frame, actions)
        self.thread_pane.thread_changed.connect(self.organise.set_thread)
        self.threads.list.selection_changed.connect(self._take_selection)
        self.threads.open_marked()
        self._take_selection()
        self._is_whole = True
        if self._close_when_whole:
            QTimer.singleShot(0, self, self.close)
        else:
            QTimer.singleShot(_AFTER_START_MS, self, self._settle_in)

    @property
    def open_thread(self) -> Thread | None:
        return self.thread_pane.shown

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.windowHandle().installEventFilter(self.frame.history)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._is_whole:  # a logout is no input, so it does not wait in the queue
            self._close_when_whole = True
            event.ignore()
            return
        if not (self.thread_pane.may_close() and self.thread_windows.close_all()):
            event.ignore()
            return
        remembered = self._layout()
        background.run(self, lambda: _save(remembered, self.state.library))
        self.threads.stop()
        self.organise.bar.cancel()
        self.state.close()
        self.hide()  # children may take a while to end
        QGuiApplication.sync()
        self.thread_pane.shut_down()
        event.accept()
        self.closed.emit()

    def _lay_out(self) -> None:
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.complaint)
        column.addWidget(RetentionBanner(self.state, self))
        column.addWidget(self.frame, 1)
        self.setStatusBar(self.status)

    def _settle_in(self) -> None:
        """Nothing of this is needed for the first paint, but it needs the first threads."""
        from backscroll.ui.resume.attention import Attention

        if self.state.loaded:
            Attention(self.state, self)
            # Not only on closing, since a window may be killed.
            background.run(self, lambda: first_page.save(self.state.library))
        else:
            QTimer.singleShot(_AFTER_START_MS, self, self._settle_in)

    def _take_selection(self) -> None:
        self.organise.set_selection(self.threads.list.selected_threads())

    def _show_count(self) -> None:
        self.status.show_count(self.threads.count, searching=not self.threads.results.complete)

    def _apply_theme(self) -> None:
        theme.choose(self.state.library.settings.window.theme)

    def _load_layout(self) -> Layout:
        try:
            return layout.load()
        except UserError as error:
            self.state.complain(error)
            return Layout()

    def _restore(self) -> None:
        remembered = self._remembered
        if not self.restoreGeometry(remembered.geometry):
            self.resize(*map(theme.scaled, _SIZE))
        panes = self.frame.panes
        panes.wants_scopes = remembered.shows_scopes
        panes.scopes_width = remembered.scopes_width or panes.scopes_width
        panes.list_width = remembered.list_width or panes.list_width
        if remembered.side_tab:
            self.frame.make_room_for_side_panel()
        self.scopes.toggled = set(remembered.toggled_scopes)
        self.frame.restore(remembered.filters, remembered.thread)
        self.threads.order_bar.choose(remembered.best_match)
        self.threads.sort_by(remembered.order)

    def _layout(self) -> Layout:
        panes = self.frame.panes
        return Layout(
            geometry=bytes(self.saveGeometry().data()),
            shows_scopes=panes.wants_scopes,
            scopes_width=panes.scopes_width,
            list_width=panes.list_width,
            side_tab=self.thread_pane.side_panel.open_title,
            order=self.threads.finder.order,
            best_match=self.threads.finder.best_match,
            filters=tree.scope_of(self.threads.box.text()),
            thread=self.threads.open_key,
            toggled_scopes=frozenset(self.scopes.toggled),
        )


def _save(remembered: Layout, library: Library) -> None:
    with suppress(UserError):  # the window is gone, and only a convenience is lost
        layout.save(remembered)
        first_page.save(library)
