"""The page of one thread: its header and transcript, with its failure and its live conversation."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from backscroll.ui import theme
from backscroll.ui.conversation.panel import ConversationPanel
from backscroll.ui.failure.card import FailureCard
from backscroll.ui.resume.button import ResumeButton
from backscroll.ui.thread_pane.chips import Chips
from backscroll.ui.thread_pane.find_bar import FindBar
from backscroll.ui.thread_pane.header import Header
from backscroll.ui.thread_pane.notices import Notices
from backscroll.ui.thread_pane.side_panel import SidePanel
from backscroll.ui.thread_pane.text_size import TextSize
from backscroll.ui.transcript.accessible import AccessibleText
from backscroll.ui.transcript.commands import Commands
from backscroll.ui.transcript.keys import Keys
from backscroll.ui.transcript.painting import Painting
from backscroll.ui.transcript.pointer import Pointer
from backscroll.ui.transcript.view import Bookmark, TranscriptView
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.page import Page
from backscroll.ui.widgets.side_tab import SideTab
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Word
from backscroll_scanner.model import Thread

_BOOKMARKS = 500
_LEAST_TRANSCRIPT = 80
_ROOM_FOR_CARD = 600  # the height at which a failure card leaves the transcript about half


class ThreadPane(Page):
    thread_changed = Signal(object)  # another thread, a newer state of it, or None

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__("Thread", parent)
        self.shown: Thread | None = None
        self._state = state
        self._request: object = None
        self._bookmarks: dict[str, Bookmark] = {}  # by key, the latest last

        self.transcript = TranscriptView(state)
        self.commands = Commands(state, self.transcript)
        Painting(self.transcript)
        Pointer(self.transcript, self.commands)
        AccessibleText(self.transcript)
        self._keys = Keys(self.transcript, self.commands)
        self._text_size = TextSize(state, self.transcript)
        self.conversation = ConversationPanel(state, self)
        self.resume = ResumeButton(state, self.conversation, self)
        self.failure = FailureCard(state, self)
        self.header = Header(state, self.resume)
        self.notices = Notices(state)
        self.side_panel = SidePanel(self.transcript)
        self._add_side_tabs()
        self.chips = Chips(self.transcript, self.side_panel.toggle)
        self.find_bar = FindBar(state, self.transcript)
        self._lay_out()
        self.menu = self._build_menu()

        self.setFocusProxy(self.side_panel)
        self.chips.find_button.clicked.connect(self.find_bar.begin)
        self.commands.inspect_requested.connect(self.failure.inspect)
        self.failure.jump_requested.connect(self.jump_to)
        self.failure.resume_requested.connect(self.resume.resume)
        self.failure.handover_requested.connect(self.resume.hand_over)
        self.conversation.conversing.connect(self.failure.set_brief)
        self.conversation.sent.connect(self.transcript.go_to_end)
        self.failure.covering.connect(self._make_way)
        self.conversation.sent.connect(self.failure.close_inspector)
        self.transcript.scrolled.connect(self.failure.fold)
        self.side_panel.opened.connect(self.failure.fold)
        self.side_panel.jump_requested.connect(self.jump_to)
        state.threads_changed.connect(self._follow_thread)
        self._present(None)

    def _add_side_tabs(self) -> None:
        self.side_panel.add_tab("Outline", self._build_outline, "Ctrl+Shift+O")
        self.side_panel.add_tab("Changes", self._build_changes, "Ctrl+Shift+D")

    def _build_outline(self) -> SideTab:
        from backscroll.ui.outline.tab import OutlineTab

        return OutlineTab(self._state, self.transcript)

    def _build_changes(self) -> SideTab:
        from backscroll.ui.changes.tab import ChangesTab

        return ChangesTab(self._state)

    def show_thread(
        self, thread: Thread | None, words: Sequence[Word] = (), position: int | None = None
    ) -> None:
        """Open a thread at an event, else where it was left, else at its end."""
        if thread and self.shown and thread.key == self.shown.key:
            self.update_thread(thread)
        else:
            self._request = None
            self._keep_bookmark()
            self.transcript.show_thread(thread, position)
            if thread and position is None and thread.key in self._bookmarks:
                self.transcript.return_to(self._bookmarks[thread.key])
            self._present(thread)
        if (request := (tuple(words), position)) != self._request:
            self._request = request
            self.find_bar.show_search(words)
            if position is not None:
                self.jump_to(position)

    def update_thread(self, thread: Thread) -> None:
        if self.shown and thread.key == self.shown.key and thread != self.shown:
            self.transcript.feed.update(thread)
            self.find_bar.recount()
            self._present(thread)

    def jump_to(self, position: int) -> None:
        self.failure.close_inspector()
        self.side_panel.uncover_transcript()
        self.transcript.reveal(position)

    def bookmark(self) -> Callable[[], None]:
        key, bookmark = self.shown and self.shown.key, self.transcript.bookmark()

        def return_here() -> None:
            if self.shown and self.shown.key == key:
                self.transcript.return_to(bookmark)

        return return_here

    def menu_actions(self) -> list[QAction]:
        return [*self.resume.menu_actions(), self.header.to_branch, self.menu.menuAction()]

    def may_close(self) -> bool:
        return self.conversation.may_close()

    def shut_down(self) -> None:
        self.show_thread(None)
        self.conversation.shut_down()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.failure.set_cramped(self.height() < theme.scaled(_ROOM_FOR_CARD))

    def _inspect(self) -> None:
        if self.failure.snapshot:
            self.setFocus()
            self.failure.toggle_inspector()
        else:
            self._state.tell("The last turn did not fail.")

    def _make_way(self, for_inspector: bool) -> None:
        focused = self.window().focusWidget() or self
        inspector = self.failure.inspector if for_inspector else None
        if inspector and self.isAncestorOf(focused):
            inspector.focus_list()
        for part in (self.chips, self.side_panel):
            part.setVisible(not for_inspector)
        self.setFocusProxy(inspector or self.side_panel)
        if not inspector and self.failure.isAncestorOf(focused):
            self.setFocus()

    def _keep_bookmark(self) -> None:
        if self.shown:
            self._bookmarks.pop(self.shown.key, None)
            self._bookmarks[self.shown.key] = self.transcript.bookmark()
        if len(self._bookmarks) > _BOOKMARKS:
            del self._bookmarks[next(iter(self._bookmarks))]

    def _follow_thread(self) -> None:
        if self.shown and (thread := self._state.threads.get(self.shown.key)):
            self.update_thread(thread)

    def _present(self, thread: Thread | None) -> None:
        self.shown = thread
        for part in (self.header, self.notices, self.resume, self.failure, self.conversation):
            part.set_thread(thread)
        self.side_panel.set_thread(thread)
        for action in self.actions():
            action.setEnabled(thread is not None)
        self._pages.setCurrentIndex(thread is not None)
        self.thread_changed.emit(thread)

    def _lay_out(self) -> None:
        nothing = controls.label("Choose a thread to read it here.", "muted")
        nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        card = QVBoxLayout()
        card.setContentsMargins(24, 4, 20, 6)
        card.addWidget(self.failure)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setSpacing(0)
        column.setContentsMargins(0, 0, 0, 0)
        for part in (self.header, self.chips, self.find_bar):
            column.addWidget(part)
        column.addLayout(card)
        column.addWidget(self.notices)
        # The transcript gives way, so that a card which waits for an answer is shown whole.
        self.side_panel.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.side_panel.setMinimumHeight(_LEAST_TRANSCRIPT)
        column.addWidget(self.side_panel, 1)
        self._pages = QStackedLayout()
        self._pages.addWidget(nothing)
        self._pages.addWidget(page)
        outer = QVBoxLayout(self)
        outer.setSpacing(0)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addLayout(self._pages, 1)
        outer.addWidget(self.conversation)

    def _build_menu(self) -> QMenu:
        keys, chips, size = QKeySequence.StandardKey, self.chips, self._text_size
        action, links = partial(controls.action, self), self.header.links
        groups = (
            (
                action("Find in thread", self.find_bar.begin, [keys.Find]),
                action("Next hit", partial(self.find_bar.step, True), ["F3", "Ctrl+G"]),
                action(
                    "Previous hit", partial(self.find_bar.step, False), ["Shift+F3", "Ctrl+Shift+G"]
                ),
            ),
            (
                action("Next prompt", partial(chips.prompts.step, True), ["Shift+J"]),
                action("Previous prompt", partial(chips.prompts.step, False), ["Shift+K"]),
                action("Next error", partial(chips.errors.step, True), ["E"]),
                action("Previous error", partial(chips.errors.step, False), ["Shift+E"]),
                action("Next reply", partial(chips.replies.step, True), ["A"]),
                action("Previous reply", partial(chips.replies.step, False), ["Shift+A"]),
                action("Next tool call", partial(chips.tools.step, True), ["T"]),
                action("Previous tool call", partial(chips.tools.step, False), ["Shift+T"]),
                action("Go to latest", self.transcript.go_to_end, ["Shift+G"]),
                action("Go to the parent thread", partial(links.follow, links.to_parent), ["U"]),
            ),
            (self.side_panel.toggle, *self.side_panel.tab_actions),
            (
                self.transcript.answers_only,
                action("Show or hide the caret", self._keys.caret.toggle, ["F7"]),
            ),
            (
                action("Larger text", partial(size.change, 1), ["Ctrl++", "Ctrl+="]),
                action("Smaller text", partial(size.change, -1), ["Ctrl+-"]),
                action("Usual text size", size.reset, ["Ctrl+0"]),
            ),
        )
        for each in chain(*groups):
            each.triggered.connect(self.failure.close_inspector)
        about_failure = (
            action("Inspect the failure", self._inspect, ["I"]),
            action("Fold or unfold the failure", self.failure.toggle_fold, ["F"]),
            action("Copy the failure's report", self.failure.copy_report),
        )
        menu = QMenu("Transcript", self)
        for group in (*groups, about_failure):
            menu.addActions(group)
            menu.addSeparator()
            self.addActions(group)
        return menu
