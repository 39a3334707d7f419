"""Paints one line of a row, piece by piece from either end."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import ceil

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPixmap, QStaticText, QTransform

from backscroll.ui import icons, theme
from backscroll_scanner.index.folding import spans

GAP = 8

_LONGEST = 300  # characters; more than any pane is wide
_REMEMBERED = 512
_UPRIGHT = QTransform()
_BADGE_TEXT = 10
_BADGE_WIDTH, _BADGE_HEIGHT = 22, 16
_END_OF_MEASURING = "\x9c"  # Qt measures a text only up to this, yet draws all of it
_AT_END = Qt.TextElideMode.ElideRight


class _Face:
    """A font that remembers the texts that it shaped, which costs more than drawing them."""

    def __init__(self, font: QFont) -> None:
        metrics = QFontMetrics(font)
        self.font = font
        self.height = metrics.height()
        self.shaped = lru_cache(_REMEMBERED)(self._shape)
        self.width_of = lru_cache(_REMEMBERED)(lambda text: ceil(self.shaped(text).size().width()))
        # Given Qt's method itself, it would ask for the docstring, which PySide takes 50 ms for.
        self.elided = lru_cache(_REMEMBERED)(lambda *asked: metrics.elidedText(*asked))

    def _shape(self, text: str) -> QStaticText:
        shaped = QStaticText(text)
        shaped.setTextFormat(Qt.TextFormat.PlainText)
        shaped.prepare(_UPRIGHT, self.font)
        return shaped


class Line:
    def __init__(self, painter: QPainter, box: QRect, pixels: int, *, bold: bool = False) -> None:
        self._painter = painter
        self._left, self._top, width, self._height = box.x(), box.y(), box.width(), box.height()
        self._right = self._left + width
        self._face = _face(pixels, bold, theme.current().scale)
        painter.setFont(self._face.font)

    @property
    def room(self) -> int:
        return self._right - self._left

    def width_of(self, text: str) -> int:
        return self._face.width_of(text[:_LONGEST])

    def icon(self, name: str, colour: QColor, side: int, gap: int = 4) -> None:
        side = theme.scaled(side)
        if side <= self.room:
            icons.paint(self._painter, name, self._box(self._left, side), colour)
        self._left += side + gap

    def badge(self, letters: str, colour: QColor) -> None:
        """Draw a letter or two in a small box."""
        painter, size = self._painter, (theme.scaled(_BADGE_WIDTH), theme.scaled(_BADGE_HEIGHT))
        colours = (colour.rgba(), theme.colours().line.rgba())
        badge = _badge(letters, size, colours, painter.device().devicePixelRatioF())
        painter.drawPixmap(self._left, self._top + (self._height - size[1]) // 2, badge)
        self._left += size[0] + 6

    def last_icon(self, name: str, colour: QColor, side: int) -> None:
        side = theme.scaled(side)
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
        shown = " ".join(text[:_LONGEST].replace(_END_OF_MEASURING, "").split())
        if self.width_of(shown) > room:
            shown = self._face.elided(shown, elide, room)
        if not shown or room <= 0:
            return
        for start, stop in spans(shown, marked) if marked else ():
            colour = theme.colours().text  # no other is legible on a mark
            left = self._left + self.width_of(shown[:start])
            box = self._box(left, self.width_of(shown[start:stop]))
            self._painter.fillRect(box.adjusted(0, 1, 0, -1), theme.colours().match)
        self._draw(self._left, self._face, shown, colour)
        self._left += self.width_of(shown) + GAP

    def last_text(self, text: str, colour: QColor, gap: int = GAP) -> None:
        """Counts and ages at the end of a line are always small."""
        if not text:
            return
        small = _face(theme.DETAIL, False, theme.current().scale)
        width = small.width_of(text)
        self._painter.setFont(small.font)
        self._draw(self._right - width, small, text, colour)
        self._painter.setFont(self._face.font)
        self._right -= width + gap

    def _draw(self, left: int, face: _Face, text: str, colour: QColor) -> None:
        self._painter.setPen(colour)
        top = self._top + (self._height - face.height) // 2
        self._painter.drawStaticText(left, top, face.shaped(text))

    def _box(self, left: int, width: int) -> QRect:
        return QRect(left, self._top, width, self._height)


@lru_cache(maxsize=128)
def _badge(letters: str, size: tuple[int, int], colours: tuple[int, int], ratio: float) -> QPixmap:
    pixmap = QPixmap(QSize(*size) * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    box, (ink, border) = QRectF(0, 0, *size), map(QColor.fromRgba, colours)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(border)
        painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        painter.setPen(ink)
        painter.setFont(theme.font(_BADGE_TEXT, bold=True))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letters)
    return pixmap


@cache
def _face(pixels: int, bold: bool, _scale: float) -> _Face:
    return _Face(theme.font(pixels, bold=bold))
