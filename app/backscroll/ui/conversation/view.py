"""Draws one conversation: the unfinished part of its turn, and the composer."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from backscroll.live.choices import Option
from backscroll.live.conversation import ApprovalAsked, Trouble
from backscroll.ui import icons, theme
from backscroll.ui.conversation import progress
from backscroll.ui.conversation.cards import ApprovalCard, TroubleCard
from backscroll.ui.conversation.composer import Composer
from backscroll.ui.conversation.live import Live
from backscroll.ui.conversation.reply import Reply
from backscroll.ui.widgets.controls import label
from backscroll.ui.widgets.text_box import TextBox


class ConversationView(QWidget):
    sent = Signal()
    close_requested = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.live: Live | None = None
        self.byline = label("Backscroll's summary, from the records", "muted")
        self.reply = Reply(self)
        self.steps = TextBox("Running steps", self, most_lines=5, bare=True)
        self.steps.setFont(theme.font(theme.DETAIL, mono=True))
        self.notices = TextBox("Notices", self, most_lines=4, bare=True)
        self.notices.setFont(theme.font(theme.DETAIL))
        self.approval = ApprovalCard(self)
        self.approval.answered.connect(self._answer)
        self.trouble = TroubleCard(self)
        self.composer = Composer(self)
        self.composer.setFont(theme.font())
        self.composer.textChanged.connect(self._keep_draft)
        self.composer.submitted.connect(self._send)
        self.composer.stop_requested.connect(self._stop)
        self.composer.recall_requested.connect(self._recall)
        self.setFocusProxy(self.composer)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        texts = (self.byline, self.reply, self.steps, self.notices)
        for part in (*texts, self.approval, self.trouble, self.composer):
            layout.addWidget(part)
        layout.addLayout(self._build_footer())

    def _build_footer(self) -> QHBoxLayout:
        self.status = label(role="muted", wrap=True)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.leave = QPushButton("Close", flat=True)
        self.leave.setToolTip("End this conversation, and release its thread")
        self.leave.clicked.connect(self.close_requested)
        self.stop = QPushButton(icons.icon("stop", "text"), "Stop")
        self.stop.setToolTip("Stop the turn (Esc)")
        self.stop.clicked.connect(self._stop)
        self.send = QPushButton("Send")
        self.send.setProperty("role", "primary")
        self.send.clicked.connect(self._send)
        footer = QHBoxLayout()
        footer.addWidget(self.status, 1)
        for button in (self.leave, self.stop, self.send):
            footer.addWidget(button)
        return footer

    def show_live(self, live: Live | None) -> None:
        self.live = live
        self.setVisible(live is not None)
        if live is None:
            return
        self.byline.setVisible(bool(live.summary))
        self.reply.show_text(live.summary or live.text, streaming=not live.summary)
        self.reply.setVisible(bool(live.summary or live.text))
        for box, text in (
            (self.steps, progress.steps_of(live)),
            (self.notices, "\n".join(live.notices)),
        ):
            box.show_text(text)
            box.setVisible(bool(text))
        self.approval.show_first(live.approvals)
        self.trouble.show_trouble(live.ending if isinstance(live.ending, Trouble) else None)
        self.composer.show_draft(live.draft)
        self.composer.setReadOnly(live.sending)
        self._show_footer(live)

    def _show_footer(self, live: Live) -> None:
        self.status.setText(progress.status_of(live))
        self.stop.setVisible(live.busy)
        self.leave.setVisible(not live.busy)
        self.send.setEnabled(bool(live.draft.strip()) and not (live.sending or live.queued))

    def _keep_draft(self) -> None:
        if self.live:
            self.live.edit(self.composer.toPlainText())
            self._show_footer(self.live)

    def _recall(self) -> None:
        if self.live:
            self.composer.show_draft(self.live.last_message)

    def _send(self) -> None:
        if self.live and self.live.draft.strip():
            self.composer.setFocus()
            self.live.send()
            self.sent.emit()

    def _stop(self) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.stop()

    def _answer(self, asked: ApprovalAsked, option: Option) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.answer(asked, option)
