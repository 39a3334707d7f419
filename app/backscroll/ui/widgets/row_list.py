"""A view of rows that is quick at any length, and holds still while it is in use."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Generic

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QSignalBlocker,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QWidget

from backscroll.ui import theme
from backscroll.ui.widgets.row_delegate import RowDelegate
from backscroll.ui.widgets.row_model import Index, R, RowModel

_HOLD_MS = 2000
_STEPS = {"j": 1, "k": -1}
_Select = QItemSelectionModel.SelectionFlag


class RowList(QTableView, Generic[R]):
    """Of Qt's views, only a table with fixed row heights does no work for rows out of sight."""

    chosen = Signal(object)  # the user moved to this row
    picked = Signal(object)  # a plain click, also on the row that was current
    fold_toggled = Signal(object)
    selection_changed = Signal()

    def __init__(self, delegate: RowDelegate[R], name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self._delegate = delegate
        self._model = RowModel[R](self)
        self._waiting: Sequence[R] | None = None
        self._resized: set[int] = set()  # rows that no longer follow the default height
        self._gap = 0  # while no row is current, the keys go on from above this one
        self._hold = QTimer(self, singleShot=True, interval=_HOLD_MS)
        self._hold.timeout.connect(self._release)
        self.setModel(self._model)
        self.setItemDelegate(delegate)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        # Only then does scrolling shift the pixels, rather than paint every row again.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.clicked.connect(self._pick)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    @property
    def rows(self) -> Sequence[R]:
        return self._model.rows

    @property
    def current(self) -> R | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def selected_rows(self) -> list[R]:
        selection = self.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))
        spans = sorted((each.top(), each.bottom()) for each in ranges)
        return [row for top, bottom in spans for row in self.rows[top : bottom + 1]]

    def row_with(self, key: str | None) -> R | None:
        number = self._model.numbers.get(key or "")
        return None if number is None else self.rows[number]

    def visible_rows(self) -> Sequence[R]:
        last = self.rowAt(self.viewport().height() - 1)
        return self.rows[max(0, self.rowAt(0)) : None if last < 0 else last + 1]

    def set_rows(self, rows: Sequence[R]) -> None:
        """Show other rows. The current and selected ones stay so, and the view stays in place."""
        current, selected, bar = self.current, self.selected_rows(), self.verticalScrollBar()
        top = self.rowAt(0) if bar.value() else -1
        anchor, offset = (
            (self.rows[top].key, self.rowViewportPosition(top)) if top >= 0 else ("", 0)
        )
        self._waiting = None
        if current:
            self._gap = self.currentIndex().row()
        with self._quietly():
            self._model.replace(rows)
            self._size_rows()
            if self.current is None or current is None or self.current.key != current.key:
                self.setCurrentIndex(self._index_of(current.key if current else None))
            self._select(row.key for row in selected)
        if (number := self._model.numbers.get(anchor)) is not None:
            self.updateGeometries()
            bar.setValue(self.verticalHeader().sectionPosition(number) - offset)
        self.selection_changed.emit()

    def update_rows(self, rows: Sequence[R]) -> None:
        """As `set_rows` for a change that the user did not make: none moves under the pointer."""
        if self._hold.isActive() and self.rows:
            fresh = {row.key: row for row in rows}
            self.set_rows([self.held(row, fresh.get(row.key, row)) for row in self.rows])
            self._waiting = rows
        else:
            self.set_rows(rows)

    def held(self, old: R, new: R) -> R:
        """Give what a row shows while it may change, but not move."""
        return new

    def mark(self, key: str | None) -> None:
        """Make a row current and the only one selected, without scrolling and without `chosen`."""
        if (index := self._index_of(key)) != self.currentIndex():
            self._gap = 0
            with self._quietly():
                self.setCurrentIndex(index)
                self._select([key or ""])
            self.selection_changed.emit()

    def select_only_current(self) -> None:
        self._select([self.current.key] if self.current else [])

    def step(self, rows: int) -> None:
        if self.rows:
            start = self.currentIndex().row() if self.current else self._gap - (rows > 0)
            number = min(max(start + rows, 0), len(self.rows) - 1)
            self.selectionModel().setCurrentIndex(self._model.index(number), _Select.ClearAndSelect)

    # Qt

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self.signalsBlocked():
            self.chosen.emit(self.rows[current.row()])

    def moveCursor(
        self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """In a table, Home and End would keep to the row."""
        if action in (QTableView.CursorAction.MoveHome, QTableView.CursorAction.MoveEnd):
            modifiers |= Qt.KeyboardModifier.ControlModifier
        return super().moveCursor(action, modifiers)

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Qt would choose the first row if none is current, for example when a menu closes.
        QWidget.focusInEvent(self, event)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self.current, event.key()
        if event.text() in _STEPS:
            self.step(_STEPS[event.text()])
        elif key in (Qt.Key.Key_Down, Qt.Key.Key_Up) and row is None:
            self.step(1 if key == Qt.Key.Key_Down else -1)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            if row:
                self._fold_or_climb(row, outwards=key == Qt.Key.Key_Left)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row:
            self.activated.emit(self.currentIndex())  # on macOS, Qt would try to edit the row
        elif key == Qt.Key.Key_Escape and len(self.selected_rows()) > 1:
            self.select_only_current()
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

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._row_folded_at(event.position().toPoint()):
            super().mouseReleaseEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hold.start()

    def leaveEvent(self, event: QEvent) -> None:
        self._hold.stop()
        self._release()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering Python here also takes the interpreter's lock once for all rows. Else each call
        # of the delegate would wait its turn behind a search.
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.palette().base())
        super().paintEvent(event)
        if self.rows and self.hasFocus() and self.current is None:
            self._paint_gap()

    def _paint_gap(self) -> None:
        """With no row to draw it around, the focus shows as a line."""
        box = self.visualRect(self._model.index(min(self._gap, len(self.rows) - 1)))
        y = box.top() if self._gap < len(self.rows) else box.bottom() - 1
        with QPainter(self.viewport()) as painter:
            painter.fillRect(8, y, box.width() - 12, 2, theme.colours().accent)

    def _fold_or_climb(self, row: R, *, outwards: bool) -> None:
        """As in a tree: fold, or else go to the parent; unfold, or else go to the first child."""
        depth_of, number = self._delegate.depth_of, self.currentIndex().row()
        if row.unfolded is outwards:
            self.fold_toggled.emit(row)
        elif outwards and (depth := depth_of(row)):
            above = (each for each in reversed(range(number)) if depth_of(self.rows[each]) < depth)
            self.step(next(above, number) - number)
        elif row.unfolded:
            self.step(1)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self.setAutoScroll(False)
        with QSignalBlocker(self):
            yield
        self.setAutoScroll(True)

    def _index_of(self, key: str | None) -> Index:
        return self._model.index(self._model.numbers.get(key or "", -1))

    def _select(self, keys: Iterable[str]) -> None:
        """Neighbours make one range, since Qt is slow with thousands."""
        known, selection = self._model.numbers, QItemSelection()
        numbers = sorted(known[key] for key in keys if key in known)
        for _, neighbours in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
            span = [number for _, number in neighbours]
            selection.select(self._model.index(span[0]), self._model.index(span[-1]))
        if selection != self.selectionModel().selection():
            self.selectionModel().select(selection, _Select.ClearAndSelect)

    def _size_rows(self) -> None:
        header, height = self.verticalHeader(), self._delegate.row_height()
        header.setDefaultSectionSize(height)
        self.verticalScrollBar().setSingleStep(height // 2)
        self._resized = {number for number in self._resized if number < len(self.rows)}
        self._resized.update(self._delegate.headed_rows(self.rows))
        for number in self._resized:
            header.resizeSection(number, height + self._delegate.heading_height(self.rows[number]))

    def _row_folded_at(self, point: QPoint) -> R | None:
        index = self.indexAt(point)
        if index.isValid() and (row := self.rows[index.row()]).unfolded is not None:
            box = self._delegate.body(self.visualRect(index), row)
            return row if self._delegate.fold_area(box, row).contains(point) else None
        return None

    def _pick(self, index: Index) -> None:
        if not QApplication.keyboardModifiers():
            self.picked.emit(self.rows[index.row()])

    def _release(self) -> None:
        if self._waiting is not None:
            self.update_rows(self._waiting)
