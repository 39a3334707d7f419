"""An agent's questions, with its choices."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QButtonGroup,
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from backscroll.live.choices import Choice, Question, spelled_out
from backscroll.live.conversation import QuestionsAsked
from backscroll.text import clip
from backscroll.ui import theme
from backscroll.ui.widgets.controls import label, tooltip
from backscroll.ui.widgets.excerpt import one_line

_TALLEST = 280
_INDENT = 22
_TEXT_CHARACTERS = 2000


class QuestionField(QWidget):
    changed = Signal()

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.setAccessibleName(one_line(question.text))
        self._question = question
        self._group = QButtonGroup(self, exclusive=not question.multiple)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._add_text(question.text, "heading")
        self.buttons = [self._add_choice(choice) for choice in question.choices]
        self.own = QLineEdit(self, placeholderText="Something else" if self.buttons else "")
        self.own.setAccessibleName("Your own answer")
        if question.secret:
            self.own.setEchoMode(QLineEdit.EchoMode.Password)
        self.own.setVisible(question.takes_text)
        self._column.addWidget(self.own)
        self.own.textEdited.connect(self._take_typing)
        self._group.buttonClicked.connect(self._take_choice)

    @property
    def answer(self) -> list[str]:
        pairs = zip(self._question.choices, self.buttons, strict=True)
        chosen = [choice.id for choice, button in pairs if button.isChecked()]
        return [*chosen, *filter(None, [self.own.text().strip()])]

    def _add_text(self, text: str, role: str, indent: int = 0) -> None:
        wrapped = label(spelled_out(clip(text, _TEXT_CHARACTERS)), role, wrap=True)
        wrapped.setMinimumWidth(1)  # or its longest word widens the card
        wrapped.setContentsMargins(theme.scaled(indent), 0, 0, 0)
        self._column.addWidget(wrapped)

    def _add_choice(self, choice: Choice) -> QAbstractButton:
        button = QCheckBox() if self._question.multiple else QRadioButton()
        button.setText(one_line(choice.label).replace("&", "&&"))
        button.setToolTip(tooltip(choice.label))
        button.setAccessibleDescription(choice.description)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._group.addButton(button)
        self._column.addWidget(button)
        if choice.description:
            self._add_text(choice.description, "muted", _INDENT)
        return button

    def _take_choice(self) -> None:
        if not self._question.multiple:
            self.own.clear()
        self.changed.emit()

    def _take_typing(self) -> None:
        if not self._question.multiple and (checked := self._group.checkedButton()):
            self._group.setExclusive(False)  # or one always stays checked
            checked.setChecked(False)
            self._group.setExclusive(True)
        self.changed.emit()


class _Fields(QScrollArea):
    """It is as tall as the questions, up to a limit."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Questions")
        self.setStyleSheet("QScrollArea, QScrollArea > * > #fields { background: transparent; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)

    def show_fields(self, fields: list[QuestionField]) -> None:
        page = QWidget()
        page.setObjectName("fields")
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(12)
        for field in fields:
            column.addWidget(field)
        self.setWidget(page)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        height = page.heightForWidth(self.width()) if (page := self.widget()) else 0
        return QSize(0, min(height, theme.scaled(_TALLEST)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()


class QuestionCard(QFrame):
    answered = Signal(object, object)  # the `QuestionsAsked` on show, and `Answers` or None

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "card")
        self.setAccessibleName("The agent asks")
        self.fields: list[QuestionField] = []
        self._asked: QuestionsAsked | None = None
        self._scroller = _Fields()
        self._progress = label(role="muted")
        self.skip = QPushButton("S&kip")
        self.skip.clicked.connect(lambda: self.answered.emit(self._asked, None))
        self.submit = QPushButton("&Answer")
        self.submit.setProperty("role", "primary")
        self.submit.clicked.connect(self._submit)
        buttons = QHBoxLayout()
        buttons.addWidget(self._progress, 1)
        buttons.addWidget(self.skip)
        buttons.addWidget(self.submit)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 12)
        layout.addWidget(self._scroller)
        layout.addLayout(buttons)

    def show_questions(self, asked: QuestionsAsked | None) -> None:
        self.setVisible(asked is not None)
        if asked is None or asked is self._asked:
            return  # what was filled in is kept while another thread is shown
        self._asked, self.fields = asked, list(map(QuestionField, asked.questions))
        for field in self.fields:
            field.changed.connect(self._count)
            field.own.returnPressed.connect(self.submit.click)
        self._scroller.show_fields(self.fields)
        self._count()

    def _count(self) -> None:
        done, total = sum(bool(field.answer) for field in self.fields), len(self.fields)
        self._progress.setText(f"{done} of {total} answered" if total > 1 else "")
        self.submit.setEnabled(done == total)

    def _submit(self) -> None:
        self.answered.emit(self._asked, [field.answer for field in self.fields])
