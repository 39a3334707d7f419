"""Asks which agent takes a thread over, and shows all that it will get."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLineEdit, QSizePolicy, QWidget

from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.handover.conversation import GET_READY, GO_ON
from backscroll.sharing.brief import brief_of
from backscroll.ui import background, theme
from backscroll.ui.resume.questions import Question
from backscroll.ui.widgets.controls import label
from backscroll.ui.widgets.text_box import TextBox
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS

_PREVIEW_LINES = 14


class HandoverChoice(Struct, frozen=True):
    agent: str
    brief: str
    message: str
    in_terminal: bool


class HandoverQuestion(Question):
    def __init__(
        self,
        state: WindowState,
        thread: Thread,
        agents: Sequence[str],
        chosen: Callable[[HandoverChoice], object],
        parent: QWidget,
    ) -> None:
        super().__init__("Continue in another agent", parent)
        self._state, self._thread, self._chosen = state, thread, chosen
        self._brief = ""
        self._writing = background.Latest(self)
        self.agent = QComboBox()
        self.agent.setAccessibleName("Agent")
        for agent in agents:
            self.agent.addItem(READERS[agent].label, agent)
        self.masked = QCheckBox("Mask secrets and home folders")
        self.masked.setChecked(True)
        self.note = label(role="muted", wrap=True)
        self.preview = TextBox(
            "What the agent gets", self, most_lines=_PREVIEW_LINES, least_lines=_PREVIEW_LINES
        )
        self.preview.setFont(theme.font(theme.DETAIL, mono=True))
        self.preview.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.message = QLineEdit(placeholderText=GO_ON)
        self.message.setAccessibleName("Your message")
        self._answers = (
            self.add_answer("Continue here", partial(self._choose, in_terminal=False)),
            self.add_answer("In a terminal", partial(self._choose, in_terminal=True)),
        )
        self._answers[1].setToolTip("The agent reads this here first. You then type there.")
        self._lay_out()
        self.agent.currentIndexChanged.connect(self._explain)
        self.masked.toggled.connect(self._write_brief)
        self.message.textChanged.connect(self._explain)
        self._write_brief()

    def _lay_out(self) -> None:
        top = QHBoxLayout()
        top.addWidget(self.agent)
        top.addStretch()
        top.addWidget(self.masked)
        self.body.addLayout(top)
        for part in (self.note, self.preview, label("Your message"), self.message):
            self.body.addWidget(part)
        self.message.setFocus()

    def _write_brief(self) -> None:
        self._show_brief("")
        write = partial(brief_of, self._state.library, self._thread, masked=self.masked.isChecked())
        self._writing.run(write, self._show_brief, self._fail)

    def _show_brief(self, brief: str) -> None:
        self._brief = brief
        self.preview.show_text(brief)
        self._explain()

    def _explain(self) -> None:
        here, in_terminal = self._answers
        here.setEnabled(bool(self._brief))  # nothing goes unseen
        in_terminal.setEnabled(bool(self._brief) and not self.message.text().strip())
        size = f"These {len(self._brief):,} characters go" if self._brief else "A brief goes"
        self.note.setText(
            f"{size} to {self.agent.currentText()} and the company behind its model. It starts a "
            f"thread of its own, linked to this one. {DRIVERS[self.agent.currentData()].caution}"
        )

    def _fail(self, error: Exception) -> None:
        self._state.complain(error)
        self.reject()

    def _choose(self, *, in_terminal: bool) -> None:
        message = GET_READY if in_terminal else self.message.text().strip() or GO_ON
        self._chosen(HandoverChoice(self.agent.currentData(), self._brief, message, in_terminal))
