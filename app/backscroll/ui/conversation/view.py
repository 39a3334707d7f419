"""Draws one conversation: the unfinished part of its turn, and the composer."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from backscroll.live.choices import Answers, Option, Picture
from backscroll.live.conversation import ApprovalAsked, QuestionsAsked
from backscroll.system.machine import workplace
from backscroll.ui import background, icons, theme
from backscroll.ui.conversation import pictures, progress
from backscroll.ui.conversation.cards import ApprovalCard, TroubleCard
from backscroll.ui.conversation.composer import Composer
from backscroll.ui.conversation.live import Live
from backscroll.ui.conversation.pickers import Picker
from backscroll.ui.conversation.question_card import QuestionCard
from backscroll.ui.conversation.reply import Reply
from backscroll.ui.widgets.controls import label
from backscroll.ui.widgets.text_box import TextBox
from backscroll.ui.window_state import WindowState


class ConversationView(QWidget):
    sent = Signal()
    close_requested = Signal()
    engine_model_requested = Signal()

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self.live: Live | None = None
        self.byline = label("Backscroll's summary, from the records", "muted")
        self.reply = Reply(self)
        self.steps = TextBox("Running steps", self, most_lines=5, bare=True)
        self.steps.setFont(theme.font(theme.DETAIL, mono=True))
        self.notices = TextBox("Notices", self, most_lines=4, bare=True)
        self.notices.setFont(theme.font(theme.DETAIL))
        self.approval = ApprovalCard(self)
        self.approval.answered.connect(self._approve)
        self.questions = QuestionCard(self)
        self.questions.answered.connect(self._answer)
        self.trouble = TroubleCard(self)
        self.pictures = pictures.PictureStrip(self)
        self.pictures.removed.connect(self._remove_picture)
        self.composer = Composer(self)
        self.composer.picture_pasted.connect(self._paste_picture)
        self.composer.setFont(theme.font())
        self.composer.textChanged.connect(self._keep_draft)
        self.composer.submitted.connect(self._send)
        self.composer.stop_requested.connect(self._stop)
        self.composer.recall_requested.connect(self._recall)
        self.status = label(role="muted", wrap=True)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setFocusProxy(self.composer)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(8)
        texts = (self.byline, self.reply, self.steps, self.notices)
        cards = (self.approval, self.questions, self.trouble)
        for part in (*texts, *cards, self.status, self.pictures, self.composer):
            layout.addWidget(part)
        layout.addLayout(self._build_footer())

    def _build_footer(self) -> QHBoxLayout:
        self.model = Picker("Model", self, takes_any=True)
        self.model.chosen.connect(self._choose_model)
        self.model.clicked.connect(self._ask_for_engine_model)
        self.mode = Picker("Mode", self)
        self.mode.chosen.connect(self._choose_mode)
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
        footer.setSpacing(4)
        footer.addWidget(self.model)
        footer.addWidget(self.mode)
        footer.addStretch()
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
            (self.notices, progress.notices_of(live)),
        ):
            box.show_text(text)
            box.setVisible(bool(text))
        first = next(iter(live.requests), None)
        approval = first if isinstance(first, ApprovalAsked) else None
        self.approval.show_approval(approval, behind=len(live.requests[1:]))
        self.questions.show_questions(first if isinstance(first, QuestionsAsked) else None)
        self.trouble.show_trouble(live.trouble)
        self.pictures.show_pictures(live.pictures)
        self.pictures.setEnabled(not live.sending)
        self.composer.files.look_in(workplace(live.subject), live.folder)
        self.composer.show_draft(live.draft)
        self.composer.setReadOnly(live.sending)
        self._show_pickers(live)
        self._show_footer(live)

    def _show_pickers(self, live: Live) -> None:
        if live.driver:
            # Until the agent says what it uses, that is likely the thread's last model.
            earlier = () if live.options.start_in else live.subject.models
            model = live.model or live.offered.models.current or next(reversed(earlier), None)
            self.model.show_offer(live.offered.models.at(model))
        else:
            self.model.show_only(live.options.model or self._state.library.settings.engine.model)
        self.mode.show_offer(live.offered.modes.at(live.mode))

    def _show_footer(self, live: Live) -> None:
        self.status.setText(progress.status_of(live))
        self.status.setVisible(bool(self.status.text()) and not live.requests)  # a card says it
        self.stop.setVisible(live.busy)
        self.leave.setVisible(not live.busy)
        self.send.setEnabled(bool(live.draft.strip()) and not (live.sending or live.queued))

    def _keep_draft(self) -> None:
        if self.live:
            self.live.edit(self.composer.toPlainText())
            self._show_footer(self.live)

    def _recall(self) -> None:
        if self.live and not self.live.unsent:
            self.live.restore(self.live.last_sent)

    def _send(self) -> None:
        if self.live and self.live.draft.strip():
            self.composer.setFocus()
            self.live.send()
            self.sent.emit()

    def _stop(self) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.stop()

    def _approve(self, asked: ApprovalAsked, option: Option) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.approve(asked, option)

    def _answer(self, asked: QuestionsAsked, answers: Answers | None) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.answer(asked, answers)

    def _choose_model(self, model: str) -> None:
        if self.live:
            self.live.model = model or None
            self._show_pickers(self.live)

    def _choose_mode(self, mode: str) -> None:
        if self.live:
            self.live.mode = mode
            self._show_pickers(self.live)

    def _ask_for_engine_model(self) -> None:
        if self.live and not self.live.driver:
            self.engine_model_requested.emit()

    def _paste_picture(self, pasted: QImage | str) -> None:
        if not ((live := self.live) and live.driver):
            self._state.tell("Backscroll's engine takes no images.")
            return

        def attach(picture: Picture) -> None:
            if len(live.pictures) < pictures.MOST_PICTURES:
                live.attach((*live.pictures, picture))
            else:
                self._state.tell(f"A message takes at most {pictures.MOST_PICTURES} images.")

        background.run(live, lambda: pictures.picture_of(pasted), attach, self._state.complain)

    def _remove_picture(self, number: int) -> None:
        if self.live:
            self.composer.setFocus()
            self.live.attach(self.live.pictures[:number] + self.live.pictures[number + 1 :])
