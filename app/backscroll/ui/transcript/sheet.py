"""A block once it is laid out: a stack of parts that can be painted and pointed at."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFontMetrics,
    QImage,
    QPainter,
    QPalette,
)

from backscroll.ui import icons
from backscroll.ui.transcript.documents import Document, inked, units
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.markdown import Markdown
from backscroll_scanner.index.folding import spans
from backscroll_scanner.model import Image

ICON_ROOM = 20

_THUMBNAIL_HEIGHT = 120
_RADIUS = 6
_CARET_WIDTH = 2
_TALLEST_LINE = 200
_MATCHES_A_PART = 300
_UNDONE_OPACITY = 0.5


class Intent(Enum):
    """What a click on a part asks for."""

    FOLD = auto()
    SHOW_ALL = auto()
    FETCH = auto()
    OPEN_IMAGE = auto()
    INSPECT = auto()
    OPEN_CHILD = auto()


class Spot(NamedTuple):
    """A place between two characters of a sheet."""

    part: int
    position: int


@dataclass
class Part:
    document: Document
    indent: int = 0
    above: int = 0
    padding: int = 0
    fill: QColor | None = None
    bar: QColor | None = None  # down its left edge
    icon: str = ""
    note: str = ""  # at the right of its first line
    note_colour: QColor | None = None
    ruled: bool = False  # a line runs from its text to the right edge
    intent: Intent | None = None
    image: Image | None = None
    thumbnail: QImage | None = None

    box: QRect = field(default_factory=QRect)
    origin: QPoint = field(default_factory=QPoint)  # of the text
    picture: QRect = field(default_factory=QRect)
    matches: list[tuple[int, int]] = field(default_factory=list)

    def lay_out(self, top: int, width: int, words: Sequence[str]) -> None:
        margin = self.padding + 4 if self.fill else 0
        left = self.indent + margin + (ICON_ROOM if self.icon else 0)
        self.origin = QPoint(left, top + self.above + self.padding)
        self.document.setTextWidth(max(40, width - left - margin))
        height = ceil(self.document.size().height()) + 2 * self.padding
        self.picture = QRect(self.indent, top + self.above + height + 4, 0, 0)
        if self.image:
            self.picture.setSize(self._picture_size(width - self.indent))
            height += self.picture.height() + 4
        self.box = QRect(self.indent, top + self.above, width - self.indent, height)
        text = self.document.toPlainText() if words else ""
        found = spans(text, words)[:_MATCHES_A_PART]
        self.matches = [(units(text, start), units(text, stop)) for start, stop in found]

    def _picture_size(self, width: int) -> QSize:
        room = QSize(width, _THUMBNAIL_HEIGHT)
        if self.thumbnail is None:
            return room  # kept free while it loads
        size = self.thumbnail.size()
        return size.scaled(size.boundedTo(room), Qt.AspectRatioMode.KeepAspectRatio)

    def y_of(self, position: int) -> int:
        box = next(self.document.boxes(position, position + 1), QRectF())
        return self.origin.y() + round(box.top())

    def match_boxes(self, clip: QRect) -> Iterator[QRectF]:
        """As selections they would be simpler, but Qt draws the text again for each of those."""
        first = bisect_left(
            self.matches, clip.top() - _TALLEST_LINE, key=lambda at: self.y_of(at[1] - 1)
        )
        for span in self.matches[first:]:
            for box in self.document.boxes(*span):
                if box.top() + self.origin.y() > clip.bottom():
                    return
                yield box.translated(self.origin)


class Sheet:
    def __init__(
        self, parts: list[Part], look: Look, words: Sequence[str] = (), *, undone: bool = False
    ) -> None:
        self.parts = parts
        self.height = 0
        self._look = look
        self._undone = undone
        for part in parts:
            part.lay_out(self.height, look.width, words)
            self.height = part.box.bottom() + 1

    @property
    def box(self) -> QRect:
        """What is drawn, without the space above it."""
        return self.parts[0].box.united(self.parts[-1].box)

    @property
    def end(self) -> Spot:
        return self.end_of(len(self.parts) - 1)

    def end_of(self, part: int) -> Spot:
        return Spot(part, self.parts[part].document.characterCount() - 1)

    def caret_box(self, spot: Spot) -> QRect:
        part = self.parts[spot.part]
        box = next(part.document.boxes(spot.position, spot.position + 1), QRectF())
        at = part.origin + QPoint(round(part.document.x_at(spot.position)), round(box.top()))
        return QRect(at, QSize(_CARET_WIDTH, max(1, round(box.height()))))

    def match_heights(self) -> list[int]:
        return [part.y_of(start) for part in self.parts for start, _ in part.matches]

    def part_at(self, point: QPoint) -> Part | None:
        return next((part for part in self.parts if part.box.contains(point)), None)

    def spot_at(self, point: QPoint) -> Spot:
        for number, part in enumerate(self.parts):
            if point.y() < part.box.top():
                return Spot(number, 0)
            if point.y() <= part.box.bottom():
                within, fuzzy = QPointF(point - part.origin), Qt.HitTestAccuracy.FuzzyHit
                return Spot(number, max(0, part.document.documentLayout().hitTest(within, fuzzy)))
        return self.end

    def link_at(self, point: QPoint) -> str:
        part = self.part_at(point)
        return part.document.documentLayout().anchorAt(QPointF(point - part.origin)) if part else ""

    def text(self, start: Spot | None = None, stop: Spot | None = None) -> str:
        ranges = self.ranges(start or Spot(0, 0), stop or self.end)
        cursors = (self.parts[number].document.cursor(*span) for number, span in ranges)
        return "\n".join(each.selection().toPlainText() for each in cursors if each.hasSelection())

    def paint(
        self, painter: QPainter, clip: QRect, selected: tuple[Spot, Spot] | None, is_current: bool
    ) -> None:
        colours = self._look.colours
        chosen = dict(self.ranges(*selected)) if selected else {}
        painter.setOpacity(_UNDONE_OPACITY if self._undone else 1)
        for number, part in enumerate(self.parts):
            if part.box.intersects(clip):
                self._paint_ground(painter, part)
                painter.setBrush(colours.match)
                painter.setPen(colours.warning if is_current else colours.match)
                for box in part.match_boxes(clip):
                    painter.drawRoundedRect(box, 2, 2)
                self._paint_ornaments(painter, part)
                self._paint_text(painter, part, clip, chosen.get(number))

    def ranges(self, start: Spot, stop: Spot) -> Iterator[tuple[int, tuple[int, int]]]:
        for number in range(start.part, min(stop.part + 1, len(self.parts))):
            first = start.position if number == start.part else 0
            length = self.parts[number].document.characterCount()
            yield number, (first, stop.position if number == stop.part else length)

    def _paint_ground(self, painter: QPainter, part: Part) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        if part.fill:
            painter.setBrush(part.fill)
            painter.drawRoundedRect(part.box, _RADIUS, _RADIUS)
        if part.bar:
            painter.setBrush(part.bar)
            painter.drawRoundedRect(part.box.adjusted(0, 0, 3 - part.box.width(), 0), 1.5, 1.5)
        if isinstance(part.document, Markdown):
            for box, colour in part.document.grounds():
                painter.setBrush(colour)
                painter.drawRoundedRect(box.translated(part.origin), _RADIUS, _RADIUS)

    def _paint_ornaments(self, painter: QPainter, part: Part) -> None:
        look, box = self._look, part.box
        height = QFontMetrics(look.detail).height()
        line = QRect(box.left(), part.origin.y(), box.width(), height)
        if part.icon:
            place = QRect(part.origin.x() - ICON_ROOM, line.top(), 14, height)
            icons.paint(painter, part.icon, place, look.colours.muted)
        if part.note:
            painter.setFont(look.detail)
            painter.setPen(part.note_colour or look.colours.muted)
            painter.drawText(line, Qt.AlignmentFlag.AlignRight, part.note)
        if part.ruled and (left := part.origin.x() + part.document.idealWidth() + 12) < box.right():
            painter.fillRect(
                QRectF(left, line.center().y(), box.right() - left, 1), look.colours.line
            )
        if part.thumbnail is not None:
            painter.drawImage(part.picture, part.thumbnail)

    def _paint_text(
        self, painter: QPainter, part: Part, clip: QRect, selected: tuple[int, int] | None
    ) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.clip = QRectF(clip.translated(-part.origin))
        context.palette.setColor(QPalette.ColorRole.Text, self._look.colours.text)
        if selected:
            style = inked(self._look.colours.text)
            style.setBackground(self._look.colours.selection)
            selection = QAbstractTextDocumentLayout.Selection()
            selection.cursor, selection.format = part.document.cursor(*selected), style
            context.selections = [selection]
        painter.save()
        painter.translate(part.origin)
        part.document.documentLayout().draw(painter, context)
        painter.restore()
