"""Usage by one facet, with each row's share drawn as a bar."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from backscroll.library.usage import Tally
from backscroll.ui import theme
from backscroll.ui.widgets.excerpt import one_line

_Index = QModelIndex | QPersistentModelIndex
_NAME, _SHARE, _TOKENS, _THREADS = range(4)
_OWN = Qt.ItemDataRole.UserRole  # a row's query, and its share of the largest
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROW_HEIGHT = 28
_MOST_ROWS = 1000


class _ShareDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(0, _ROW_HEIGHT)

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
        self.setHeaderLabels(["", "", "Tokens", "Threads"])
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegateForColumn(_SHARE, _ShareDelegate(self))
        self.header().setStretchLastSection(False)
        for column in (_NAME, _SHARE):
            self.header().setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        for column, width in ((_TOKENS, 128), (_THREADS, 80)):
            self.headerItem().setTextAlignment(column, _RIGHT)
            self.setColumnWidth(column, width)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)

    def show_rows(
        self, heading: str, rows: Sequence[Tally], measure: Callable[[Tally], int]
    ) -> None:
        more = f" (the first {_MOST_ROWS:,} of {len(rows):,})" * (len(rows) > _MOST_ROWS)
        self.headerItem().setText(_NAME, heading + more)
        largest = max(map(measure, rows), default=0) or 1
        self.clear()
        self.addTopLevelItems([_item(row, measure(row) / largest) for row in rows[:_MOST_ROWS]])

    def _choose(self, item: QTreeWidgetItem) -> None:
        if query := item.data(_NAME, _OWN):
            self.chosen.emit(query)


def _item(row: Tally, share: float) -> QTreeWidgetItem:
    item = QTreeWidgetItem([one_line(row.label), "", f"{row.tokens:,}", f"{row.threads:,}"])
    item.setData(_NAME, _OWN, row.query)
    item.setData(_SHARE, _OWN, share)
    item.setDisabled(not row.query)
    for column in (_TOKENS, _THREADS):
        item.setTextAlignment(column, _RIGHT)
    return item
