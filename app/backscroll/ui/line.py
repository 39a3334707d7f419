"""Paints one line of a row, piece by piece from either end."""

from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from backscroll.ui import icons, theme
from backscroll_scanner.index.search import spans

GAP = 8

_LONGEST = 300  # characters; more than any pane is wide
_TEXT_FLAGS = int(Qt.AlignmentFlag.AlignVCenter) | int(Qt.TextFlag.TextSingleLine)
_AT_END = Qt.TextElideMode.ElideRight


class Line:
    def __init__(self, painter: QPainter, box: QRect, pixels: int, *, bold: bool = False) -> None:
        self._painter = painter
        self._left, self._top, width, self._height = box.x(), box.y(), box.width(), box.height()
        self._right = self._left + width
        self._font, self._metrics = _font(pixels, bold)
        painter.setFont(self._font)

    @property
    def room(self) -> int:
        return self._right - self._left

    def width_of(self, text: str) -> int:
        return self._metrics.horizontalAdvance(text[:_LONGEST]) + 1

    def icon(self, name: str, colour: QColor, side: int, gap: int = 4) -> None:
        if side <= self.room:
            icons.paint(self._painter, name, self._box(self._left, side), colour)
        self._left += side + gap

    def last_icon(self, name: str, colour: QColor, side: int) -> None:
        icons.paint(self._painter, name, self._box(self._right - side, side), colour)
        self._right -= side + 4

    def text(
        self,
        text: str,
        colour: QColor,
        *,
        marked: Sequence[str] = (),
        limit: int | None = None,
        elide: Qt.TextElideMode = _AT_END,
    ) -> None:
        """Draw as much as fits, with the `marked` words highlighted."""
        if not text:
            return
        room = self.room if limit is None else min(limit, self.room)
        shown = self._metrics.elidedText(" ".join(text[:_LONGEST].split()), elide, room)
        if not shown or room <= 0:
            return
        for start, stop in spans(shown, marked) if marked else ():
            left = self._left + self.width_of(shown[:start]) - 1
            box = self._box(left, self.width_of(shown[start:stop]))
            self._painter.fillRect(box.adjusted(0, 1, 0, -1), theme.colours().match)
        self._draw(self._left, room, shown, colour)
        self._left += self.width_of(shown) + GAP

    def last_text(self, text: str, colour: QColor, gap: int = GAP) -> None:
        """Counts and ages at the end of a line are always small."""
        font, metrics = _font(theme.DETAIL, False)
        width = metrics.horizontalAdvance(text) + 1
        self._painter.setFont(font)
        self._draw(self._right - width, width, text, colour)
        self._painter.setFont(self._font)
        self._right -= width + gap

    def _draw(self, left: int, width: int, text: str, colour: QColor) -> None:
        self._painter.setPen(colour)
        self._painter.drawText(self._box(left, width), _TEXT_FLAGS, text)

    def _box(self, left: int, width: int) -> QRect:
        return QRect(left, self._top, width, self._height)


@cache
def _font(pixels: int, bold: bool) -> tuple[QFont, QFontMetrics]:
    font = theme.font(pixels, bold=bold)
    return font, QFontMetrics(font)
