"""Usage by one facet, with each row's share drawn as a bar."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from backscroll.library.usage import Tally, abbreviated
from backscroll.ui import theme
from backscroll.ui.widgets.controls import tooltip
from backscroll.ui.widgets.excerpt import one_line

_Index = QModelIndex | QPersistentModelIndex
_NAME, _SHARE, _TOKENS, _COST, _THREADS = range(5)
_OWN = Qt.ItemDataRole.UserRole  # a row's query, and its share of the largest
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROW_HEIGHT = 28
_MOST_ROWS = 1000
_ROOM_FOR_SHARES = 560


class _ShareDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        super().paint(painter, option, index)
        if share := index.data(_OWN):
            cell = QRectF(option.rect).adjusted(8, 0, -8, 0)
            bar = QRectF(cell.left(), cell.center().y() - 3, max(2.0, cell.width() * share), 6)
            painter.fillRect(bar, theme.colours().accent)


class TallyTable(QTreeWidget):
    chosen = Signal(str)  # a query

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setAccessibleName("Usage by group")
        self.setStyleSheet("QTreeView { background: transparent; border: 0; outline: 0; }")
        self.setHeaderLabels(["", "", "Tokens", "Cost", "Threads"])
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegateForColumn(_SHARE, _ShareDelegate(self))
        self.header().setStretchLastSection(False)
        for column in (_NAME, _SHARE):
            self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        for column, width in ((_TOKENS, 76), (_COST, 92), (_THREADS, 72)):
            self.headerItem().setTextAlignment(column, _RIGHT)
            self.setColumnWidth(column, theme.scaled(width))
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)

    def show_rows(
        self, heading: str, rows: Sequence[Tally], measure: Callable[[Tally], float]
    ) -> None:
        more = f" (the first {_MOST_ROWS:,} of {len(rows):,})" * (len(rows) > _MOST_ROWS)
        self.headerItem().setText(_NAME, heading + more)
        largest = max(map(measure, rows), default=0) or 1
        current = self.currentIndex().siblingAtColumn(_NAME).data(_OWN)
        items = [_item(row, measure(row) / largest) for row in rows[:_MOST_ROWS]]
        self.clear()
        self.addTopLevelItems(items)
        kept = (item for item in items if item.data(_NAME, _OWN) == current)
        if items and (current or self.hasFocus()):
            self.setCurrentItem(next(kept, items[0]))

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt makes the first row current, but does not show it."""
        super().focusInEvent(event)
        if item := self.currentItem():
            item.setSelected(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setColumnHidden(_SHARE, self.width() < theme.scaled(_ROOM_FOR_SHARES))
        super().resizeEvent(event)

    def _choose(self, item: QTreeWidgetItem) -> None:
        if query := item.data(_NAME, _OWN):
            self.chosen.emit(query)


def _item(row: Tally, share: float) -> QTreeWidgetItem:
    amounts = (abbreviated(row.tokens), str(row.cost) or "unknown", f"{row.threads:,}")
    item = QTreeWidgetItem([one_line(row.label), "", *amounts])
    item.setSizeHint(_NAME, QSize(0, theme.scaled(_ROW_HEIGHT)))
    item.setToolTip(_NAME, tooltip(one_line(row.label)))
    item.setToolTip(_TOKENS, f"{row.tokens:,}")
    item.setToolTip(_COST, tooltip(row.cost.omission))
    item.setData(_NAME, _OWN, row.query)
    item.setData(_SHARE, _OWN, share)
    item.setDisabled(not row.query)
    for column in (_TOKENS, _COST, _THREADS):
        item.setTextAlignment(column, _RIGHT)
    return item
