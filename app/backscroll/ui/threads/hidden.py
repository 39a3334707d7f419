"""Says what the filters hide, with a click to see it."""

from collections.abc import Iterator, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QVBoxLayout, QWidget

from backscroll_scanner.index.query import tokenize

_MOST = 3
_LONGEST_FILTER = 28
_FLAGS = {"archived": "in archived", "spawned": "among sub-agents"}
_ELSEWHERE = {
    "branch": "on other branches",
    "project": "in other projects",
    "agent": "by other agents",
    "host": "on other hosts",
}


class HiddenNote(QWidget):
    query_chosen = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.buttons = [QPushButton(flat=True) for _ in range(_MOST)]
        self._queries: list[str] = []
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(0)
        for number, button in enumerate(self.buttons):
            button.setCursor(Qt.CursorShape.PointingHandCursor)
            button.clicked.connect(partial(self._choose, number))
            layout.addWidget(button)
        self.hide()

    def show_hidden(self, query: str, hidden: Mapping[str, int], any_shown: bool) -> None:
        offers = list(_offers(query, hidden))[:_MOST]
        self._queries = [wider for _, _, wider in offers]
        for number, button in enumerate(self.buttons):
            button.setVisible(number < len(offers))
        for button, (count, where, _) in zip(self.buttons, offers, strict=False):
            button.setText(f"{count:,} {'more ' * any_shown}{where}".replace("&", "&&"))
        self.setVisible(bool(offers))

    def _choose(self, number: int) -> None:
        self.query_chosen.emit(self._queries[number])


def _offers(query: str, hidden: Mapping[str, int]) -> Iterator[tuple[int, str, str]]:
    """Yield how many threads are hidden, where they are, and the query that shows them."""
    for flag, where in _FLAGS.items():
        if hidden.get(flag):
            yield hidden[flag], where, f"is:{flag} {query}"
    for token in tokenize(query):
        if token.name and (count := hidden.get(str(token))):
            without = f"without {str(token)[:_LONGEST_FILTER]}"
            where = without if token.negated else _ELSEWHERE.get(token.name, without)
            yield count, where, query[: token.start] + query[token.stop :].lstrip()
