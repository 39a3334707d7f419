"""The panel under the transcript. It shows the selected thread's conversation, if it has one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFrame,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from backscroll.live.remedies import Remedy
from backscroll.resume import trust, ways
from backscroll.resume.drafts import Draft
from backscroll.resume.options import ResumeOptions
from backscroll.text import start_of
from backscroll.ui import background
from backscroll.ui.conversation.conversations import Conversations
from backscroll.ui.conversation.live import Live, WayHere
from backscroll.ui.conversation.notifications import short_title
from backscroll.ui.conversation.progress import waiting_for
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread

if TYPE_CHECKING:
    from backscroll.ui.conversation.view import ConversationView

_FRAME_MS = 50  # a burst of streamed words is drawn once
_DRAFT_CHARACTERS = 60


class ConversationPanel(QFrame):
    sent = Signal()  # the user now wants to see the end of the transcript
    conversing = Signal(bool)  # whether the shown thread has a conversation
    terminal_requested = Signal(object, object)  # Thread, ResumeOptions
    resume_requested = Signal(str)  # the way by which the shown thread's draft was to go

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._state = state
        self.conversations = Conversations(state, self)
        self.view: ConversationView | None = None  # built on first use
        self._left_typing: Live | None = None  # its composer had the focus when it was hidden
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(24, 12, 20, 12)
        self.waiting = self._add_link("A conversation that waits for you", self._show_waiting)
        self.unsent = self._add_link("Go on with your unsent message", self._resume_draft)
        state.settings_changed.connect(self._draw)
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self._draw)
        self.conversations.streamed.connect(self._draw_soon)
        self.conversations.changed.connect(self._draw)
        self.setAccessibleName("Conversation")
        self.setStyleSheet("ConversationPanel { border-top: 1px solid palette(mid); }")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def set_thread(self, thread: Thread | None) -> None:
        self.conversations.shown_key = thread.key if thread else None
        self._draw()

    def open(self, thread: Thread, way: WayHere, options: ResumeOptions) -> None:
        """Any conversation that the thread has gives way to the new one."""

        def begin() -> None:
            if self.conversations.open(thread, way, options) is self._shown():
                self.focus_composer()

        self.conversations.release(thread.key, begin)

    def focus_composer(self) -> None:
        if self.view:
            self.view.setFocus()

    def may_close(self) -> bool:
        """Ask first, if closing the window would cut a turn short or drop a typed message."""
        lives = self.conversations.all
        if busy := sum(live.busy for live in lives):
            running = "A turn is" if busy == 1 else f"{busy} turns are"
            text = f"{running} still running. Finished steps are kept, and you can resume later."
            return self._confirm(text, "Stop and quit")
        if self.conversations.drafts.is_failing and any(live.unsent for live in lives):
            return self._confirm("A message that you typed could not be saved.", "Quit anyway")
        return True

    def shut_down(self) -> None:
        self.conversations.shut_down()

    def _add_link(self, name: str, follow: Callable[[], None]) -> QPushButton:
        link = QPushButton(self, flat=True)
        link.setAccessibleDescription(name)
        link.setStyleSheet("text-align: left")
        link.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        link.clicked.connect(follow)
        self._layout.addWidget(link)
        return link

    def _confirm(self, text: str, answer: str) -> bool:
        box = QMessageBox(self.window(), text=text)
        box.setWindowTitle("Quit Backscroll?")
        go_ahead = box.addButton(answer, QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
        box.exec()
        box.deleteLater()
        return box.clickedButton() is go_ahead

    def _shown(self) -> Live | None:
        return self.conversations.of(self.conversations.shown_key)

    def _waiting_elsewhere(self) -> Live | None:
        others = (live for live in self.conversations.all if live is not self._shown())
        return next((live for live in others if live.requests), None)

    def _draw_soon(self) -> None:
        if not self._frame.isActive():
            self._frame.start()

    def _draw(self) -> None:
        live, waiting = self._shown(), self._waiting_elsewhere()
        if live and not self.view:
            self.view = self._build_view()
        if self.view:
            if live is None and self.window().focusWidget() is self.view.composer:
                self._left_typing = self.view.live or self._left_typing
            self.view.show_live(live)
        if waiting:
            title = short_title(waiting.subject).replace("&", "&&")
            self.waiting.setText(f"{waiting_for(waiting.requests[0])}: {title}")
        self.waiting.setVisible(waiting is not None)
        draft = Draft() if live else self._stored_draft()
        start = start_of(one_line(draft.text), _DRAFT_CHARACTERS).replace("&", "&&")
        self.unsent.setText(f"Go on with your unsent message: {start}".removesuffix(": "))
        self.unsent.setVisible(bool(draft))
        self.setVisible(bool(live or waiting or draft))
        self.conversing.emit(live is not None)
        if live and live is self._left_typing:  # as when the window moves on to a continuation
            self._left_typing = None
            self.focus_composer()

    def _build_view(self) -> "ConversationView":
        from backscroll.ui.conversation.view import ConversationView

        view = ConversationView(self._state, self)
        view.sent.connect(self.sent)
        view.close_requested.connect(self._close_shown)
        view.engine_model_requested.connect(self._ask_for_model)
        view.trouble.remedy_chosen.connect(self._mend)
        self._layout.addWidget(view)
        return view

    def _show_waiting(self) -> None:
        if live := self._waiting_elsewhere():
            self._state.thread_requested.emit(live.subject.key)

    def _stored_draft(self) -> Draft:
        return self.conversations.drafts.of(self.conversations.shown_key)

    def _resume_draft(self) -> None:
        self.resume_requested.emit(self._stored_draft().way)

    def _close_shown(self) -> None:
        if live := self._shown():
            self.conversations.release(live.subject.key)

    def _mend(self, remedy: Remedy) -> None:
        if not (live := self._shown()):
            return
        self.focus_composer()
        match remedy:
            case Remedy.RETRY:
                live.send()
            case Remedy.FORK:
                self.conversations.reopen(live, replace(live.options, fork=True))
            case Remedy.UNARCHIVE:
                self.conversations.reopen(live, replace(live.options, unarchive=True))
            case Remedy.TRUST:
                self._trust(live)
            case Remedy.TERMINAL:
                self.terminal_requested.emit(live.subject, live.options)
            case Remedy.SET_UP_MODEL:
                self._ask_for_model().accepted.connect(live.send)

    def _trust(self, live: Live) -> None:
        thread = ways.driven_thread(live.subject, live.options)
        remember = partial(trust.remember, thread, live.options)
        background.run(self, remember, on_error=self._state.complain)
        self.conversations.reopen(live, replace(live.options, trust=True))

    def _ask_for_model(self) -> QDialog:
        from backscroll.ui.conversation.model_dialog import ModelDialog

        dialog = ModelDialog(self._state, self.window())
        dialog.open()
        return dialog
