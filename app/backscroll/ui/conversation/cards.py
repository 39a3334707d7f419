"""What the panel shows when it needs an answer: an approval, or trouble with its remedies."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from backscroll.live.choices import Option, spelled_out
from backscroll.live.conversation import ApprovalAsked, Trouble
from backscroll.live.remedies import Remedy
from backscroll.text import clip
from backscroll.ui import theme
from backscroll.ui.transcript.diff import DiffHighlighter
from backscroll.ui.widgets.controls import label
from backscroll.ui.widgets.text_box import TextBox

_MESSAGE_CHARACTERS = 2000


class ApprovalCard(QFrame):
    answered = Signal(object, object)  # the `ApprovalAsked` that was on show, and an `Option`

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "card")
        self.setAccessibleName("Approval")
        self._asked: ApprovalAsked | None = None
        self._behind = 0  # requests that wait their turn
        self.question = TextBox("Question", self, most_lines=4, bare=True)
        self.question.setFont(theme.font(theme.CONTROL, bold=True))
        self.detail = TextBox("What is to be approved", self, most_lines=12)
        self.detail.setFont(theme.font(theme.DETAIL, mono=True))
        self._highlighter = DiffHighlighter(self)
        self.unseen = label(role="muted", wrap=True)
        self.unseen.setMinimumWidth(1)
        self.detail.verticalScrollBar().rangeChanged.connect(self._say_what_is_unseen)
        self.others = QMenu(self)
        self.more = QPushButton("&More…", flat=True)
        self.more.setAccessibleName("Other answers")
        self.more.clicked.connect(self._show_others)
        self.decline = QPushButton("&Decline")
        self.approve = QPushButton("&Approve")
        self.approve.setProperty("role", "primary")
        self._guard = QTimer(self, singleShot=True, interval=QApplication.doubleClickInterval())
        self._guard.timeout.connect(partial(self._let_approve, True))
        buttons = QHBoxLayout()
        buttons.addWidget(self.unseen, 1)
        buttons.addWidget(self.more)
        for button in (self.decline, self.approve):
            button.clicked.connect(partial(self._answer, button is self.approve))
            buttons.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 12)
        layout.addWidget(self.question)
        layout.addWidget(self.detail)
        layout.addLayout(buttons)

    def show_approval(self, asked: ApprovalAsked | None, behind: int = 0) -> None:
        if asked is not self._asked:
            self._replace(asked)
        self._behind = behind
        self._say_what_is_unseen()
        self.setVisible(asked is not None)

    def _replace(self, asked: ApprovalAsked | None) -> None:
        if asked and self._asked:
            # The second half of a double click must not approve what nobody has read.
            self._let_approve(False)
            self._guard.start()
        self._asked = asked
        self.others.hide()  # its entries are about to mean something else
        self.question.show_text(spelled_out(asked.question) if asked else "")
        self.detail.show_text("")
        self._highlighter.setDocument(self.detail.document() if asked and asked.is_diff else None)
        self.detail.show_text(spelled_out(asked.detail.removesuffix("\n")) if asked else "")
        self.detail.setVisible(bool(asked and asked.detail))
        if asked:
            self._offer(asked)

    def _offer(self, asked: ApprovalAsked) -> None:
        usual = (asked.once(allow=True), asked.once(allow=False))
        self.approve.setVisible(usual[0].allows)
        self.others.clear()
        for option in (each for each in asked.options if each not in usual):
            text = " ".join(spelled_out(option.label).split()).replace("&", "&&")
            self.others.addAction(text, partial(self._choose, asked, option))
        self.more.setVisible(not self.others.isEmpty())

    def _show_others(self) -> None:
        self.others.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _choose(self, asked: ApprovalAsked, option: Option) -> None:
        self.answered.emit(asked, option)

    def _let_approve(self, allowed: bool) -> None:
        self.approve.setEnabled(allowed)
        self.more.setEnabled(allowed)

    def _say_what_is_unseen(self) -> None:
        scroll = "Scroll to see all of it. " if self.detail.verticalScrollBar().maximum() else ""
        self.unseen.setText(scroll + (f"{self._behind} more waiting." if self._behind else ""))

    def _answer(self, approved: bool) -> None:
        if self._asked:
            self._choose(self._asked, self._asked.once(allow=approved))


class TroubleCard(QFrame):
    remedy_chosen = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "alert")
        self.setAccessibleName("Trouble")
        self.message = TextBox("What went wrong", self, most_lines=6, bare=True)
        self.buttons = {remedy: QPushButton(remedy.label()) for remedy in Remedy}
        row = QHBoxLayout()
        row.addStretch()
        for remedy, button in self.buttons.items():
            button.clicked.connect(lambda _=False, chosen=remedy: self.remedy_chosen.emit(chosen))
            row.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 12)
        layout.addWidget(self.message)
        layout.addLayout(row)

    def show_trouble(self, trouble: Trouble | None) -> None:
        if trouble:
            self.message.show_text(clip(trouble.message, _MESSAGE_CHARACTERS))
            for remedy, button in self.buttons.items():
                button.setVisible(remedy in trouble.remedies)
        self.setVisible(trouble is not None)
