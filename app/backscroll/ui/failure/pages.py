"""What the inspector's pages share: a filter over a list, and the chosen entry in full."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSplitter,
    QTextEdit,
    QTreeView,
    QVBoxLayout,
    QWidget,
)

from backscroll.ui import background, theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import Budget, excerpt, printable

_BUDGET = Budget(head_lines=300, tail_lines=300)
_TYPING_PAUSE_MS = 120
_MARKED_MATCHES = 200
_LISTED_ROWS, _LINES = 9, 22


class TextView(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFont(theme.font(theme.DETAIL, mono=True))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)

    def show_text(self, text: str, sought: str = "") -> None:
        """Of a long text, its head, its tail and what surrounds the sought words are shown."""
        self.setPlainText(shortened(text, [sought.casefold()] if sought else []))
        marks: list[QTextEdit.ExtraSelection] = []
        cursor = self.document().find(sought)
        if not cursor.isNull():
            self.setTextCursor(cursor)
        while not cursor.isNull() and len(marks) < _MARKED_MATCHES:
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor = cursor
            mark.format.setBackground(theme.colours().match)
            cursor = self.document().find(sought, cursor)
        self.setExtraSelections(marks)


def shortened(text: str, words: Sequence[str] = ()) -> str:
    pieces = excerpt(text, _BUDGET, words)
    return "\n".join(printable(each) if isinstance(each, str) else f"[… {each}]" for each in pieces)


class Page(QWidget):
    """A subclass fills `view` in `narrow`, and describes the current entry in `choose`."""

    jump_requested = Signal(int)

    def __init__(self, name: str, view: QTreeView) -> None:
        super().__init__()
        self.view = view
        self.filter = QLineEdit(placeholderText=f"Search the {name}", clearButtonEnabled=True)
        self.filter.setAccessibleName(self.filter.placeholderText())
        self.note = controls.label(role="muted", wrap=True)
        self.detail = TextView(f"Chosen entry of the {name}")
        self.jump = QPushButton("Show in transcript")
        self.jump.setEnabled(False)
        self.position: int | None = None
        self._narrowing = background.Latest(self)

        view.setAccessibleName(name.capitalize())
        view.setUniformRowHeights(True)
        view.setVerticalScrollMode(QTreeView.ScrollMode.ScrollPerPixel)
        view.setAllColumnsShowFocus(True)
        view.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        view.selectionModel().currentChanged.connect(self.choose)
        view.activated.connect(self._activate)
        self.jump.clicked.connect(self._request_jump)
        pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        pause.timeout.connect(self.narrow)
        self.filter.textChanged.connect(pause.start)
        self._lay_out()

    @property
    def sought(self) -> str:
        return self.filter.text().strip()

    def narrow(self) -> None:
        raise NotImplementedError

    def choose(self, index: QModelIndex) -> None:
        raise NotImplementedError

    def _show(self, text: str = "", position: int | None = None) -> None:
        self.detail.show_text(text, self.sought)
        self._aim_at(position)

    def _aim_at(self, position: int | None) -> None:
        self.position = position
        self.jump.setEnabled(position is not None)

    def _say(self, note: str) -> None:
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def _activate(self, index: QModelIndex) -> None:
        if not self.view.model().rowCount(index.siblingAtColumn(0)):
            self._request_jump()

    def _request_jump(self) -> None:
        if self.position is not None:
            self.jump_requested.emit(self.position)

    def _make_room_for(self, rows: int) -> None:
        """A short list leaves more to the entry. The sizes count only as a proportion."""
        listed = min(rows, _LISTED_ROWS) + 3
        self._splitter.setSizes([100 * listed, 100 * (_LINES - listed)])

    def _lay_out(self) -> None:
        self._bar = QHBoxLayout()
        self._bar.addWidget(self.filter, 1)
        self._bar.addWidget(self.jump)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        self._splitter = splitter
        for part in (self.view, self.detail):
            part.setMinimumHeight(56)
            splitter.addWidget(part)
        self._make_room_for(_LISTED_ROWS)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(self._bar)
        layout.addWidget(self.note)
        layout.addWidget(splitter, 1)
        self.note.hide()
