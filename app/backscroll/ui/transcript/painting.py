"""Paints the blocks in view, with the marks of the focus and the caret."""

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QRegion

from backscroll.ui import icons, theme
from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.view import RULE, TranscriptView


class Painting(QObject):
    def __init__(self, view: TranscriptView) -> None:
        super().__init__(view)
        self._view = view
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QPaintEvent):
            return False
        with QPainter(self._view.viewport()) as painter:
            _paint(self._view, painter, event.region())
        return True


def _paint(view: TranscriptView, painter: QPainter, stale: QRegion) -> None:
    colours, area, left = theme.colours(), view.viewport().rect(), view.left
    painter.fillRect(area, colours.page)
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    if view.is_loaded and not len(view.plan):
        painter.setPen(colours.muted)
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Nothing was said here yet.")
    for block, y in view.scroller.visible():
        if clip := stale.intersected(QRect(0, y, area.width(), view.sheets[block].height)):
            painter.save()
            painter.translate(left, y)
            _paint_block(view, painter, block, clip.boundingRect().translated(-left, -y))
            painter.restore()
    if view.holds_focus():
        painter.fillRect(0, 0, area.width(), RULE, colours.accent)
        if caret := view.caret:
            painter.fillRect(view.box_of(caret), colours.text)
    elif view.hides_top:
        painter.fillRect(0, 0, area.width(), 1, colours.line)


def _paint_block(view: TranscriptView, painter: QPainter, block: Block, clip: QRect) -> None:
    sheet, colours, is_current = view.sheets[block], theme.colours(), block == view.current
    if is_current:
        colour = colours.accent if view.holds_focus() else colours.line
        painter.fillRect(QRect(-12, sheet.box.top(), 2, sheet.box.height()), colour)
    if block == view.hovered:
        icons.paint(painter, "more", view.menu_box(block), colours.muted)
    sheet.paint(painter, clip, view.selection and view.selection.within(block), is_current)
