"""Under the search box while it has words: how they are ordered, and what they were taken for."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QSizePolicy, QToolButton, QWidget

from backscroll.library.finding import Order
from backscroll.ui import theme
from backscroll.ui.widgets import controls
from backscroll_scanner.index.matching import Hit

_MOST_NAMED = 2


class OrderBar(QWidget):
    best_match_chosen = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.note = controls.label(role="muted", wrap=True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.best, self.newest = QToolButton(autoRaise=True), QToolButton(autoRaise=True)
        choices = QButtonGroup(self)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(18, 0, 8, 4)
        layout.setSpacing(2)
        layout.addWidget(self.note, 1)
        for button, text in ((self.best, "Best match"), (self.newest, "Newest")):
            button.setText(text)
            button.setCheckable(True)
            choices.addButton(button)
            layout.addWidget(button)
        self.setFont(theme.font(theme.DETAIL))
        self.choose(True)
        self.best.toggled.connect(self.best_match_chosen)
        self.hide()

    def choose(self, best_match: bool) -> None:
        (self.best if best_match else self.newest).setChecked(True)

    def name_order(self, order: Order) -> None:
        self.newest.setText("Newest" if order == "activity" else f"By {order}")

    def show_hits(self, hits: Sequence[Hit]) -> None:
        """Name only the words that were taken for others in the best match."""
        pairs = hits[0].taken_for[:_MOST_NAMED] if hits else ()
        taken = ", ".join(f"“{typed}” as “{found}”" for typed, found in pairs)
        self.note.setText(f"Read {taken}" if taken else "")
