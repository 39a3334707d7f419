"""The dialogs of a resume. None blocks: each calls back with the choice, or is rejected."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDialog,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from backscroll.live.remedies import Remedy
from backscroll.resume.findings import Finding
from backscroll.resume.ways import Offer
from backscroll.storage.settings import Way
from backscroll.text import clip
from backscroll.ui.widgets.controls import label, tooltip

_WIDTH = 580
_TEXT_CHARACTERS = 600
_BUTTON_WIDTH = 300
_RADIO_INDENT = 22


class Question(QDialog):
    """A heading, a body, Cancel and some answers, of which the first is the default."""

    def __init__(self, heading: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Resume")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(_WIDTH)
        self.body = QVBoxLayout()
        self.body.setSpacing(8)
        self._buttons = QHBoxLayout()
        self._buttons.setSpacing(8)
        self._has_default = False
        cancel = QPushButton("Cancel", autoDefault=False)
        cancel.clicked.connect(self.reject)
        self._buttons.addStretch()
        self._buttons.addWidget(cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 20, 24, 20)
        layout.setSpacing(16)
        layout.addWidget(label(heading, "title"))
        layout.addLayout(self.body, 1)
        layout.addLayout(self._buttons)

    def add_text(self, text: str) -> None:
        self.body.addWidget(_selectable(text))

    def add_answer(self, text: str, chosen: Callable[[], object]) -> QPushButton:
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _BUTTON_WIDTH)
        button = QPushButton(shown.replace("&", "&&"), self)
        button.setAccessibleName(text)
        if shown != text:
            button.setToolTip(tooltip(text))
        button.clicked.connect(self.accept)
        button.clicked.connect(lambda: chosen())
        self._buttons.insertWidget(2, button)  # after Cancel, so that the first ends up last
        if not self._has_default:
            self._has_default = True
            button.setProperty("role", "primary")
            button.setDefault(True)
            button.setFocus()
        return button


class WayQuestion(Question):
    def __init__(
        self,
        agent: str,
        offers: Sequence[Offer],
        chosen: Callable[[Way, bool], object],
        parent: QWidget,
        *,
        remember: bool,
    ) -> None:
        """`chosen` gets the way, and whether to remember it."""
        super().__init__("How do you want to resume?", parent)
        group = QButtonGroup(self)
        for number, offer in enumerate(offers):
            group.addButton(self._add_offer(offer), number)
        first = next(button for button in group.buttons() if button.isEnabled())
        first.setChecked(True)
        always = QCheckBox(f"Always resume {agent} threads this way")
        always.setChecked(remember)
        self.body.addWidget(always)
        self.add_answer("Resume", lambda: chosen(offers[group.checkedId()].way, always.isChecked()))
        first.setFocus()

    def _add_offer(self, offer: Offer) -> QRadioButton:
        button = QRadioButton(offer.label)
        button.setEnabled(not offer.obstacle)
        summary = label(offer.obstacle or offer.summary, "muted", wrap=True)
        summary.setContentsMargins(_RADIO_INDENT, 0, 0, 8)
        button.setAccessibleDescription(summary.text())
        pair = QVBoxLayout()
        pair.setSpacing(2)
        pair.addWidget(button)
        pair.addWidget(summary)
        self.body.addLayout(pair)
        return button


class FindingsQuestion(Question):
    def __init__(
        self,
        findings: Sequence[Finding],
        mend: Callable[[Remedy, str], object],
        go_on: Callable[[], object],
        parent: QWidget,
    ) -> None:
        obstacles = [finding for finding in findings if finding.blocking]
        super().__init__(
            "This thread cannot resume yet" if obstacles else "Before you resume", parent
        )
        for finding in findings:
            self.add_text(finding.message)
            if finding.then and finding.now:
                self.body.addWidget(_then_and_now(finding.then, finding.now))
        # The checks run again after each remedy, so one obstacle's are enough for now.
        relevant = obstacles[:1] or findings
        targets = {remedy: each.target for each in relevant for remedy in each.remedies}
        for remedy, target in targets.items():
            self.add_answer(remedy.label(target), partial(mend, remedy, target))
        if not obstacles:
            self.add_answer("Resume anyway", go_on)


def _then_and_now(then: str, now: str) -> QFrame:
    card = QFrame()
    card.setProperty("role", "card")
    grid = QGridLayout(card)
    grid.setContentsMargins(12, 8, 12, 8)
    grid.setVerticalSpacing(2)
    for column, (heading, value) in enumerate((("Then", then), ("Now", now))):
        grid.addWidget(label(heading, "muted"), 0, column)
        grid.addWidget(_selectable(value), 1, column, Qt.AlignmentFlag.AlignTop)
        grid.setColumnStretch(column, 1)
    return card


def _selectable(text: str) -> QLabel:
    result = label(clip(text, _TEXT_CHARACTERS), wrap=True)
    result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result
