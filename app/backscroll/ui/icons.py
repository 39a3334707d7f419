"""Line icons that take their colour from the theme whenever they are drawn."""

from functools import cache, lru_cache

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

import backscroll_resources as resources
from backscroll.ui import theme

SIZE = 16


@cache
def icon(name: str, colour: str = "muted") -> QIcon:
    """`name` is a file of `icons/`, and `colour` a field of `theme.Colours`."""
    return QIcon(_Engine(name, colour))


def application_icon() -> QIcon:
    return QIcon(str(resources.path("icons/backscroll.svg")))


def paint(painter: QPainter, name: str, box: QRect, colour: QColor) -> None:
    """Draw an icon as large as fits in the middle of a box."""
    side = min(box.width(), box.height())
    pixmap = _tinted(name, colour.rgba(), side, painter.device().devicePixelRatioF())
    margin = QPoint((box.width() - side) // 2, (box.height() - side) // 2)
    painter.drawPixmap(box.topLeft() + margin, pixmap)


@lru_cache(maxsize=512)
def _tinted(name: str, rgba: int, side: int, ratio: float) -> QPixmap:
    pixels = max(1, round(side * ratio))
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(str(resources.path(f"icons/{name}.svg"))).render(painter)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(pixmap.rect(), QColor.fromRgba(rgba))
    pixmap.setDevicePixelRatio(ratio)
    return pixmap


class _Engine(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name = name
        self._colour = colour

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._colour)

    def paint(self, painter: QPainter, box: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        paint(painter, self._name, box, self._colour_for(mode))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        side = min(size.width(), size.height())
        return _tinted(self._name, self._colour_for(mode).rgba(), side, 1.0)

    def _colour_for(self, mode: QIcon.Mode) -> QColor:
        name = "faint" if mode is QIcon.Mode.Disabled else self._colour
        colour: QColor = getattr(theme.colours(), name)
        return colour
