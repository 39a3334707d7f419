"""Paints the rows of a `RowModel`. A subclass says how tall a row is, and what is in it."""

from collections.abc import Sequence
from typing import Generic, cast

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from backscroll.ui import theme
from backscroll.ui.widgets.row_model import Index, R, RowModel

_SELECTED = QStyle.StateFlag.State_Selected.value
_HOVERED = QStyle.StateFlag.State_MouseOver.value
_FOCUSED = QStyle.StateFlag.State_HasFocus.value


class RowDelegate(QStyledItemDelegate, Generic[R]):
    def row_height(self) -> int:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, box: QRect, row: R) -> None:
        raise NotImplementedError

    def fold_area(self, box: QRect, row: R) -> QRect:
        """Say where in a row a click folds or unfolds it."""
        return QRect()

    def depth_of(self, row: R) -> int:
        """A row that folds under another is deeper than that one."""
        return 0

    def heading_height(self, row: R) -> int:
        """A row that begins a group has room above it for a heading."""
        return 0

    def headed_rows(self, rows: Sequence[R]) -> list[int]:
        """Give the numbers of the rows that have a heading."""
        return []

    def paint_heading(self, painter: QPainter, box: QRect, row: R) -> None:
        raise NotImplementedError

    def body(self, box: QRect, row: R) -> QRect:
        return box.adjusted(0, self.heading_height(row), 0, 0)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, self.row_height() + self.heading_height(self._row(index)))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box, state = self._row(index), option.rect, option.state.value
        if height := self.heading_height(row):
            self.paint_heading(painter, QRect(box.x(), box.y(), box.width(), height), row)
            box = self.body(box, row)
        if state & (_SELECTED | _HOVERED | _FOCUSED):
            self._paint_ground(painter, box, state)
        self.paint_row(painter, box, row)

    def _row(self, index: Index) -> R:
        return cast("RowModel[R]", index.model()).rows[index.row()]

    def _paint_ground(self, painter: QPainter, box: QRect, state: int) -> None:
        colours = theme.colours()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(colours.selected if state & _SELECTED else colours.hover)
        painter.setPen(colours.accent if state & _FOCUSED else Qt.PenStyle.NoPen)
        painter.drawRoundedRect(box.toRectF().adjusted(8.5, 1.5, -4.5, -0.5), 6, 6)
