"""A Qt model over a list of immutable rows."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne
from typing import Generic, Protocol, TypeVar

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from backscroll.ui.widgets import controls

Index = QModelIndex | QPersistentModelIndex

# Qt asks for many roles of every row, and looking an enum up is slow.
_TEXT_ROLES = (int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.AccessibleTextRole))
_TOOLTIP_ROLE = int(Qt.ItemDataRole.ToolTipRole)
_ROOT = QModelIndex()


class Row(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def unfolded(self) -> bool | None:
        """None if nothing folds under it."""

    @property
    def text(self) -> str:
        """All that the row shows, for screen readers."""

    @property
    def tip(self) -> str: ...


R = TypeVar("R", bound=Row)


class RowModel(QAbstractListModel, Generic[R]):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: Sequence[R] = ()
        self.numbers: dict[str, int] = {}  # of the rows, by key

    def replace(self, rows: Sequence[R]) -> None:
        """Unlike a reset, this keeps the view's scroll position and a click that is under way."""
        before, after = len(self.rows), len(rows)
        first_changed = next(compress(count(), map(ne, self.rows, rows)), None)
        self.numbers = {row.key: number for number, row in enumerate(rows)}
        if after > before:
            self.beginInsertRows(_ROOT, before, after - 1)
            self.rows = [*self.rows, *rows[before:]]
            self.endInsertRows()
        elif after < before:
            self.beginRemoveRows(_ROOT, after, before - 1)
            self.rows = self.rows[:after]
            self.endRemoveRows()
        self.rows = rows
        if first_changed is not None:
            self.dataChanged.emit(self.index(first_changed), self.index(after - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = _TEXT_ROLES[0]) -> str | None:
        if role in _TEXT_ROLES and index.isValid():
            return self.rows[index.row()].text
        if role == _TOOLTIP_ROLE and index.isValid():
            return controls.tooltip(self.rows[index.row()].tip)
        return None
