"""Counts of a thread's events by kind, each with arrows to step through them."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from backscroll.ui import theme
from backscroll.ui.transcript.scrollbar import ERRORS
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.flow import FlowLayout
from backscroll_scanner.outline import TOOLS, Mark, Outline

_ROOM_FOR_ARROWS = 540


class Chip(QFrame):
    def __init__(self, name: str, noun: str, marks: tuple[Mark, ...], view: TranscriptView) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._name, self._marks, self._view = name, marks, view
        self.label = controls.label(role="muted")
        self.previous = controls.icon_button("chevron-up", f"Previous {noun}")
        self.next = controls.icon_button("chevron-down", f"Next {noun}")
        layout = QHBoxLayout(self)
        layout.setSpacing(0)
        layout.setContentsMargins(8, 0, 2, 0)
        layout.addWidget(self.label)
        layout.addSpacing(2)
        for button, forward in ((self.previous, False), (self.next, True)):
            button.setIconSize(QSize(12, 12))
            button.setFixedSize(18, 24)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the menu has keys for these
            button.clicked.connect(partial(self.step, forward))
            layout.addWidget(button)
        view.outline_changed.connect(self._count)

    def step(self, forward: bool, _checked: bool = False) -> None:
        """Go to the next or previous of its kind, and around at either end."""
        outline, here = self._view.plan.outline, self._view.reading_position()
        find, far_end = (outline.after, -1) if forward else (outline.before, len(outline))
        for start in (here, far_end):
            if (position := find(start, *self._marks)) is not None:
                self._view.reveal(position)
                return

    def _count(self, outline: Outline) -> None:
        count = outline.count(*self._marks)
        self.label.setText(f"{self._name} {count:,}")
        self.previous.setEnabled(count > 0)
        self.next.setEnabled(count > 0)


class Chips(QWidget):
    def __init__(self, view: TranscriptView, side_panel: QAction) -> None:
        super().__init__()
        self.prompts = Chip("You", "prompt", (Mark.USER,), view)
        self.replies = Chip("Agent", "reply", (Mark.ASSISTANT,), view)
        self.tools = Chip("Tools", "tool call", TOOLS, view)
        self.errors = Chip("Errors", "error", ERRORS, view)
        self.find_button = controls.icon_button("search", "Find in this thread")
        chips = FlowLayout()
        layout = QHBoxLayout(self)
        layout.setSpacing(4)
        layout.setContentsMargins(24, 4, 20, 8)
        for chip in (self.prompts, self.replies, self.tools, self.errors):
            chips.addWidget(chip)
        layout.addLayout(chips, 1)
        layout.addWidget(self.find_button)
        layout.addWidget(side_button := controls.action_button(side_panel))
        side_button.setVisible(side_panel.isVisible())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow pane one arrow gives way to the counts. The other goes all the way round."""
        super().resizeEvent(event)
        for chip in (self.prompts, self.replies, self.tools, self.errors):
            chip.previous.setVisible(self.width() >= theme.scaled(_ROOM_FOR_ARROWS))
