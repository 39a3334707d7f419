"""The scopes, the list and the main pane, and every way from one place to another."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from backscroll.ui import icons, theme
from backscroll.ui.frame.history import History, WayBack
from backscroll.ui.frame.pages import BRANCH, THREAD, PageStack
from backscroll.ui.frame.panes import Pane, Panes
from backscroll.ui.scopes.view import ScopeList
from backscroll.ui.thread_pane.side_panel import ROOM_FOR_BOTH
from backscroll.ui.threads.pane import ListPane
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.page import Subject
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import Word, parse


class Frame(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._query = ""  # as it was before the latest change
        self._is_typing = False
        self.history = History(self._way_back_here, self)
        self.scopes = ScopeList(state)
        self.threads = ListPane(state)
        self.pages = PageStack(state)
        self.to_list = QPushButton(icons.icon("chevron-left", "accent"), "Threads", flat=True)
        self._way_back = self._build_way_back()
        self.panes = Panes(self.scopes, self.threads, self._build_main())
        self.toggle_scopes = controls.action(
            self, "Show or hide the scopes", self.panes.toggle_scopes, ["Ctrl+B"]
        )
        self.toggle_scopes.setIcon(icons.icon("panel-left"))
        self.threads.add_buttons([self.toggle_scopes, self.history.back, self.history.forward])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.panes)
        self._connect()

    def complete(self) -> None:
        """Build the thread's page, which the first paint goes without."""
        from backscroll.ui.thread_pane.pane import ThreadPane

        self.thread_pane = ThreadPane(self._state, self.pages)
        self.pages.add_page(THREAD, self.thread_pane)
        self.pages.show_page(THREAD)
        self.threads.opened.connect(self._open)
        self.thread_pane.side_panel.opened.connect(self.make_room_for_side_panel)
        self.thread_pane.side_panel.closed.connect(partial(self.panes.make_room, 0))

    def make_room_for_side_panel(self) -> None:
        self.panes.make_room(theme.scaled(ROOM_FOR_BOTH))

    def restore(self, query: str, key: str | None) -> None:
        """Begin where the user left off, with nothing to go back to."""
        self._query = query
        self.threads.restore(query, key)

    def focus_search(self) -> None:
        self.panes.bring(Pane.LIST)
        self.threads.focus_search()

    def show_thread_page(self) -> None:
        self._turn_to(THREAD)
        self.panes.bring(Pane.MAIN)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """An Esc that nothing else wants leads to the list."""
        if event.key() == Qt.Key.Key_Escape:
            self.panes.focus(Pane.LIST)
        else:
            super().keyPressEvent(event)

    def _build_way_back(self) -> QWidget:
        """It stands in for the list's buttons while the list has no room."""
        bar = QWidget()
        row = QHBoxLayout(bar)
        row.setContentsMargins(8, 2, 16, 2)
        row.setSpacing(0)
        row.addWidget(self.to_list)
        row.addStretch()
        for action in (self.history.back, self.history.forward):
            row.addWidget(controls.action_button(action))
        bar.hide()
        return bar

    def _build_main(self) -> QWidget:
        main = QWidget()
        column = QVBoxLayout(main)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._way_back)
        column.addWidget(self.pages, 1)
        main.setFocusProxy(self.pages)
        return main

    def _connect(self) -> None:
        state, threads, panes = self._state, self.threads, self.panes
        self.scopes.query_chosen.connect(threads.box.setText)
        self.scopes.branch_chosen.connect(self._show_branch)
        self.scopes.settled_on.connect(self._leave_scopes)
        self.scopes.entered.connect(partial(panes.focus, Pane.LIST))
        threads.box.textChanged.connect(self._follow_query)
        threads.box.editingFinished.connect(self._end_typing)
        threads.leaving.connect(self._leave_for_row)
        threads.picked.connect(self._show_picked)
        threads.activated.connect(self._read)
        self.to_list.clicked.connect(lambda: panes.focus(Pane.LIST))
        panes.arranged.connect(lambda: self._way_back.setVisible(not panes.shows(Pane.LIST)))
        state.query_requested.connect(self._go_to_query)
        state.thread_requested.connect(self._go_to_thread)
        state.event_requested.connect(self._go_to_thread)
        state.resume_requested.connect(self._resume)
        state.page_requested.connect(self._go_to_page)

    # Going somewhere

    def _go_to_query(self, query: str) -> None:
        self.threads.box.setText(query)
        self.panes.bring(Pane.LIST)

    def _go_to_thread(self, key: str, position: int | None = None) -> None:
        if (key, position, THREAD) != (self.threads.open_key, None, self.pages.name):
            self._remember()
        self.threads.reveal(key, position)
        self.pages.show_page(THREAD)
        self.panes.bring(Pane.MAIN)

    def _go_to_page(self, name: str, subject: Subject) -> None:
        self._turn_to(name, subject)
        self.panes.focus(Pane.MAIN)

    def _show_branch(self, subject: Subject) -> None:
        """With words in the search box, the best hit is wanted instead."""
        if not parse(self._query).words:
            self.pages.show_page(BRANCH, subject)

    def _resume(self, key: str) -> None:
        self._go_to_thread(key)
        if self.threads.open_key == key:
            self.thread_pane.resume.resume()

    def _turn_to(self, name: str, subject: Subject = ()) -> None:
        if (name, subject) != (self.pages.name, self.pages.subject):
            self._remember()
            self.pages.show_page(name, subject)

    def _leave_scopes(self) -> None:
        if not self.panes.shows(Pane.MAIN):
            self.panes.focus(Pane.LIST)

    def _leave_for_row(self) -> None:
        self._remember()
        self.pages.show_page(THREAD)

    def _show_picked(self) -> None:
        if self.panes.shows(Pane.SCOPES) or self.panes.shows(Pane.MAIN):
            self.show_thread_page()
        else:
            self._read()

    def _read(self) -> None:
        self._turn_to(THREAD)
        self.panes.focus(Pane.MAIN)

    def _open(self, hit: Hit | None, words: Sequence[Word]) -> None:
        thread = self._state.threads.get(hit.thread.key, hit.thread) if hit else None
        self.thread_pane.show_thread(thread, words, hit.position if hit else None)

    # History

    def _follow_query(self, query: str) -> None:
        """A run of keystrokes is one step of the history."""
        typed = self.threads.box.isModified()
        goes_on = typed and self._is_typing and abs(len(query) - len(self._query)) == 1
        if query != self._query and not goes_on:
            self.history.remember()
        self._query, self._is_typing = query, typed
        self.scopes.follow(query)
        if typed or self.pages.name == BRANCH:
            self.pages.show_page(THREAD)

    def _end_typing(self) -> None:
        self._is_typing = False

    def _remember(self) -> None:
        self._end_typing()
        self.history.remember()

    def _way_back_here(self) -> WayBack:
        query, key = self._query, self.threads.open_key
        page, subject = self.pages.name, self.pages.subject
        front = Pane.MAIN if self.panes.shows(Pane.MAIN) else Pane.LIST
        return_to_place = self.pages.page.bookmark()

        def return_here() -> None:
            self.threads.return_to(query, key)
            self.pages.show_page(page, subject)
            self.panes.bring(front)
            return_to_place()

        return return_here
