"""A scroll bar that marks where the prompts, errors and hits are."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QScrollBar, QWidget

from backscroll.ui import theme
from backscroll_scanner.outline import Mark, Outline

ERRORS = (Mark.TOOL_FAILED, Mark.ERROR, Mark.FAILURE)

_PITCH = 4  # pixels from one mark to the next, at the closest
_MARK_WIDTH = 4


class MarkedScrollBar(QScrollBar):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self.setAccessibleName("Place in the transcript")
        self.setStyleSheet(
            "QScrollBar:vertical { width: 18px; } QScrollBar::handle { margin-left: 9px; }"
        )
        self._outline = Outline()
        self._hits: Sequence[int] = ()
        self._marks = QPixmap()
        self._drawn_for: object = None

    def set_outline(self, outline: Outline) -> None:
        self._outline, self._drawn_for = outline, None
        self.update()

    def set_hits(self, hits: Sequence[int]) -> None:
        self._hits, self._drawn_for = hits, None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.maximum() == 0:
            return
        super().paintEvent(event)
        state = (self.height(), self.devicePixelRatioF(), theme.colours().dark)
        if state != self._drawn_for:
            self._marks, self._drawn_for = self._draw_marks(), state
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._marks)

    def _draw_marks(self) -> QPixmap:
        colours, outline, ratio = theme.colours(), self._outline, self.devicePixelRatioF()
        pixmap = QPixmap(self.size() * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        layers = (
            (colours.faint, _finder(outline, Mark.USER)),
            *((colours.failure, _finder(outline, mark)) for mark in ERRORS),
            (colours.warning if colours.dark else colours.current_match, self._hit_from),
        )
        with QPainter(pixmap) as painter:
            for colour, find in layers:
                for row in rows_of(find, len(outline), self.height() // _PITCH):
                    painter.fillRect(2, row * _PITCH, _MARK_WIDTH, 2, colour)
        return pixmap

    def _hit_from(self, position: int) -> int:
        index = bisect_left(self._hits, position)
        return self._hits[index] if index < len(self._hits) else -1


def rows_of(find: Callable[[int], int], events: int, rows: int) -> Iterator[int]:
    """Yield each row that holds something, at a cost by rows and not by events."""
    position = find(0)
    while rows and 0 <= position < events:
        row = position * rows // events
        yield row
        position = find(-(-(row + 1) * events // rows))


def _finder(outline: Outline, mark: Mark) -> Callable[[int], int]:
    return lambda position: outline.marks.find(mark, position)
