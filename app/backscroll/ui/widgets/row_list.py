"""A list of painted rows that is quick at any length, and holds still while it is in use."""

from collections.abc import Sequence
from itertools import compress, count
from operator import ne
from typing import Generic, Protocol, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSignalBlocker,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QTableView,
    QWidget,
)

from backscroll.ui import theme
from backscroll.ui.widgets import controls

Index = QModelIndex | QPersistentModelIndex

_HOLD_MS = 2000
# Qt asks for many roles of every row, and looking an enum up is slow.
_TEXT_ROLES = (int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.AccessibleTextRole))
_TOOLTIP_ROLE = int(Qt.ItemDataRole.ToolTipRole)
_ROOT = QModelIndex()
_STEPS = {"j": 1, "k": -1}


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


class RowModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._rows: Sequence[Row] = ()

    def replace(self, rows: Sequence[Row]) -> None:
        """Unlike a reset, this keeps the view's scroll position and a click that is under way."""
        before, after = len(self._rows), len(rows)
        first_changed = next(compress(count(), map(ne, self._rows, rows)), None)
        if after > before:
            self.beginInsertRows(_ROOT, before, after - 1)
            self._rows = rows
            self.endInsertRows()
        elif after < before:
            self.beginRemoveRows(_ROOT, after, before - 1)
            self._rows = rows
            self.endRemoveRows()
        self._rows = rows
        if first_changed is not None:
            self.dataChanged.emit(self.index(first_changed), self.index(after - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def data(self, index: Index, role: int = _TEXT_ROLES[0]) -> str | None:
        if role in _TEXT_ROLES and index.isValid():
            return self._rows[index.row()].text
        if role == _TOOLTIP_ROLE and index.isValid():
            return controls.tooltip(self._rows[index.row()].tip)
        return None


class RowList(QTableView, Generic[R]):
    """Of Qt's views, only a table with one row height does no work for rows out of sight."""

    chosen = Signal(object)  # the user moved to this row
    fold_toggled = Signal(object)

    def __init__(self, row_height: int, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.rows: Sequence[R] = ()
        self._numbers: dict[str, int] = {}
        self._waiting: Sequence[R] | None = None
        self._hovered = -1
        self._hold = QTimer(self, singleShot=True, interval=_HOLD_MS)
        self._hold.timeout.connect(self._release)
        self._model = RowModel(self)
        self.setModel(self._model)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.set_row_height(row_height)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        # Only then does scrolling shift the pixels, rather than paint every row again.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def paint_row(self, painter: QPainter, box: QRect, row: R) -> None:
        raise NotImplementedError

    def fold_area(self, box: QRect, row: R) -> QRect:
        """Say where in a row a click folds or unfolds it."""
        raise NotImplementedError

    def set_row_height(self, height: int) -> None:
        self.verticalHeader().setDefaultSectionSize(height)
        self.verticalScrollBar().setSingleStep(height // 2)

    @property
    def current(self) -> R | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def row_with(self, key: str | None) -> R | None:
        number = self._numbers.get(key or "")
        return None if number is None else self.rows[number]

    def visible_rows(self) -> Sequence[R]:
        last = self.rowAt(self.viewport().height() - 1)
        return self.rows[max(0, self.rowAt(0)) : None if last < 0 else last + 1]

    def set_rows(self, rows: Sequence[R]) -> None:
        """Show other rows. The current one stays current, and a scrolled view stays in place."""
        current, bar = self.current, self.verticalScrollBar()
        height = self.verticalHeader().defaultSectionSize()
        top, offset = divmod(bar.value(), height)
        anchor = self.rows[top].key if bar.value() and top < len(self.rows) else ""
        self._waiting = None
        self._numbers = {row.key: number for number, row in enumerate(rows)}
        self.rows = rows
        with QSignalBlocker(self):
            self._model.replace(rows)
        self.mark(current.key if current else None)
        if anchor in self._numbers:
            self.updateGeometries()
            bar.setValue(self._numbers[anchor] * height + offset)

    def update_rows(self, rows: Sequence[R]) -> None:
        """As `set_rows` for a change that the user did not make: none moves under the pointer."""
        if self._hold.isActive() and self.rows:
            fresh = {row.key: row for row in rows}
            self.set_rows([fresh.get(row.key, row) for row in self.rows])
            self._waiting = rows
        else:
            self.set_rows(rows)

    def mark(self, key: str | None) -> None:
        """Make a row current, without scrolling and without `chosen`."""
        index = self._model.index(self._numbers.get(key or "", -1))
        if index != self.currentIndex():
            self.setAutoScroll(False)
            with QSignalBlocker(self):
                self.setCurrentIndex(index)
            self.setAutoScroll(True)

    def step(self, rows: int) -> None:
        if self.rows:
            number = min(max(self.currentIndex().row() + rows, 0), len(self.rows) - 1)
            self.setCurrentIndex(self._model.index(number))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self.signalsBlocked():
            self.chosen.emit(self.rows[current.row()])

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt would choose the first row if none is current, for example when a menu closes.
        QWidget.focusInEvent(self, event)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self.current, event.key()
        if event.text() in _STEPS:
            self.step(_STEPS[event.text()])
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.step(len(self.rows) * (1 if key == Qt.Key.Key_End else -1))
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            if row and row.unfolded is (key == Qt.Key.Key_Left):
                self.fold_toggled.emit(row)
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Letters are shortcuts here."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self._row_folded_at(event.position().toPoint())
        if row and event.button() is Qt.MouseButton.LeftButton:
            self.fold_toggled.emit(row)
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hold.start()
        self._hover(self.rowAt(event.position().toPoint().y()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)
        self._hold.stop()
        self._release()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Not through a delegate: each call from Qt into Python waits its turn for the interpreter,
        # which a search may be using, so one call a frame is many times quicker than one a row.
        height, scrolled = self.verticalHeader().defaultSectionSize(), self.verticalOffset()
        first, last = (
            (scrolled + y) // height for y in (event.rect().top(), event.rect().bottom())
        )
        width, current = self.viewport().width(), self.currentIndex().row()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.palette().base())
            for number, row in enumerate(self.rows[first : last + 1], first):
                box = QRect(0, number * height - scrolled, width, height)
                self._paint_background(painter, box, number, number == current)
                self.paint_row(painter, box, row)

    def _paint_background(self, painter: QPainter, box: QRect, number: int, current: bool) -> None:
        if current or number == self._hovered:
            colours = theme.colours()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(colours.selected if current else colours.hover)
            painter.setPen(colours.accent if current and self.hasFocus() else Qt.PenStyle.NoPen)
            painter.drawRoundedRect(box.toRectF().adjusted(8.5, 1.5, -4.5, -0.5), 6, 6)

    def _row_folded_at(self, point: QPoint) -> R | None:
        index = self.indexAt(point)
        if index.isValid() and (row := self.rows[index.row()]).unfolded is not None:
            return row if self.fold_area(self.visualRect(index), row).contains(point) else None
        return None

    def _hover(self, number: int) -> None:
        previous, self._hovered = self._hovered, number
        if previous != number:
            for each in (previous, number):
                self.update(self._model.index(each))

    def _release(self) -> None:
        if self._waiting is not None:
            self.update_rows(self._waiting)
