"""A thread in a window of its own, to keep beside the editor."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget
from shiboken6 import isValid

from backscroll.ui import theme
from backscroll.ui.frame.history import History, WayBack
from backscroll.ui.organise.actions import OrganiseActions
from backscroll.ui.status import Complaint
from backscroll.ui.thread_pane.pane import ThreadPane
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.tab_order import ReadingOrderWindow
from backscroll.ui.window_state import MirroredState, WindowState
from backscroll_scanner.model import Thread

_SIZE = (720, 780)
_MESSAGE_MS = 6000


class ThreadWindow(ReadingOrderWindow):
    """Links to other threads open here. Searches and pages open in the main window."""

    def __init__(self, main_state: WindowState, thread: Thread) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(*map(theme.scaled, _SIZE))
        self.state = MirroredState(main_state, self)
        self.thread_pane = ThreadPane(self.state, self)
        self.organise = OrganiseActions(self.state, self)
        self.history = History(self._way_back_here, self)
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(Complaint(self.state))
        column.addWidget(self.thread_pane, 1)
        column.addWidget(self.organise.bar)
        self.statusBar().setSizeGripEnabled(False)
        self._build_menu()
        self.state.told.connect(lambda message: self.statusBar().showMessage(message, _MESSAGE_MS))
        self.state.thread_requested.connect(self._show)
        self.state.event_requested.connect(self._show)
        self.thread_pane.thread_changed.connect(self._follow)
        self.thread_pane.show_thread(thread)
        self.thread_pane.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.windowHandle().installEventFilter(self.history)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.thread_pane.may_close():
            self.hide()
            self.thread_pane.shut_down()
        else:
            event.ignore()

    def _build_menu(self) -> None:
        menu = self.menuBar().addMenu("&Thread")
        menu.addActions(self.thread_pane.menu_actions())
        menu.addSeparator()
        menu.addActions(self.organise.menu_actions())
        menu.addSeparator()
        close = controls.action(self, "Close this window", self.close)
        close.setShortcuts(QKeySequence.StandardKey.Close)
        menu.addAction(close)
        go = self.menuBar().addMenu("&Go")
        find = partial(self._show_palette, [menu, go])
        go.addActions([self.history.back, self.history.forward])
        go.addAction(controls.action(self, "Find an action…", find, ["Ctrl+Shift+P", "Ctrl+P"]))

    def _show_palette(self, menus: list[QMenu]) -> None:
        from backscroll.ui.frame.palette import Palette

        palette = Palette(menus, self)
        palette.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        palette.open()

    def _way_back_here(self) -> WayBack:
        thread, return_to_place = self.thread_pane.shown, self.thread_pane.bookmark()

        def return_here() -> None:
            self.thread_pane.show_thread(thread and self.state.threads.get(thread.key, thread))
            return_to_place()

        return return_here

    def _show(self, key: str, position: int | None = None) -> None:
        if thread := self.state.threads.get(key):
            self.history.remember()
            self.thread_pane.show_thread(thread, position=position)

    def _follow(self, thread: Thread | None) -> None:
        self.organise.set_thread(thread)
        self.setWindowTitle(one_line(thread.title) if thread else "")


class ThreadWindows(QObject):
    """Opens them for the thread of the main window's pane, and closes them with it."""

    def __init__(self, state: WindowState, pane: ThreadPane) -> None:
        super().__init__(pane)
        self._state, self._pane = state, pane
        self._windows: list[ThreadWindow] = []
        self.open = controls.action(self, "Open in its own &window", self._open, ["Ctrl+N"])
        self.open.setEnabled(False)
        pane.thread_changed.connect(lambda thread: self.open.setEnabled(thread is not None))

    @property
    def windows(self) -> list[ThreadWindow]:
        return [window for window in self._windows if isValid(window)]

    def close_all(self) -> bool:
        """One with a turn under way may refuse."""
        return all(window.close() for window in self.windows)

    def _open(self) -> None:
        if self._pane.shown:
            window = ThreadWindow(self._state, self._pane.shown)
            window.thread_pane.transcript.return_to(self._pane.transcript.bookmark())
            window.state.page_requested.connect(self._raise_main)
            window.state.query_requested.connect(self._raise_main)
            self._windows = [*self.windows, window]
            window.show()

    def _raise_main(self) -> None:
        main = self._pane.window()
        main.setWindowState(main.windowState() & ~Qt.WindowState.WindowMinimized)
        main.raise_()
        main.activateWindow()
