"""A bar for each day or month."""

import math
from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from backscroll.library.usage import Tally, abbreviated
from backscroll.text import counted
from backscroll.ui import theme

_LEFT, _TOP, _BOTTOM = 48, 28, 24
_LABEL_WIDTH = 72
_WIDEST_BAR = 40
_Align = Qt.AlignmentFlag


class Chart(QWidget):
    """The pointer or the arrow keys pick a bar, and a click or Enter chooses it."""

    chosen = Signal(str)  # a query

    def __init__(self) -> None:
        super().__init__()
        self._bars: Sequence[Tally] = ()
        self._values: list[float] = []
        self._unit = ""
        self._picked: int | None = None
        self.setAccessibleName("Usage over time")
        self.setMinimumHeight(200)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFont(theme.font(theme.DETAIL))

    def show_bars(
        self, bars: Sequence[Tally], measure: Callable[[Tally], float], unit: str
    ) -> None:
        self._unit = unit
        self._bars, self._values = bars, [measure(bar) for bar in bars]
        self._pick(None)

    def column(self, number: int) -> QRectF:
        plot = self._plot()
        width = plot.width() / len(self._bars)
        return QRectF(plot.left() + number * width, plot.top(), width, plot.height())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pick(self._bar_at(event.position().x()))

    def leaveEvent(self, event: QEvent) -> None:
        self._pick(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._pick(self._bar_at(event.position().x()))
            self._choose()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        last = len(self._bars) - 1
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self._bars:
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._pick(last if self._picked is None else max(0, min(self._picked + step, last)))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colours().muted)
            if not any(self._values):
                nothing = "No cost known" if self._unit else "No tokens recorded"
                painter.drawText(self.rect(), _Align.AlignCenter, f"{nothing} in this period")
                return
            caption = self.accessibleDescription() or "Click a bar or a row to list its threads"
            painter.drawText(self.rect(), _Align.AlignRight | _Align.AlignTop, caption)
            top = _round_top(math.ceil(max(self._values)))
            self._paint_dates(painter)
            self._paint_scale(painter, top)
            self._paint_bars(painter, top)

    def _paint_dates(self, painter: QPainter) -> None:
        width, height = theme.scaled(_LABEL_WIDTH), theme.scaled(_BOTTOM)
        every = math.ceil(width / self.column(0).width())
        for number in range(len(self._bars) - 1, -1, -every):
            column = self.column(number)
            box = QRectF(column.center().x() - width / 2, column.bottom(), width, height)
            painter.drawText(box, _Align.AlignCenter, _short_date(self._bars[number].label))

    def _paint_scale(self, painter: QPainter, top: int) -> None:
        plot = self._plot()
        for value in (0, top // 2, top):
            y = round(plot.bottom() - plot.height() * value / top)
            painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme.colours().line)
            box = QRectF(0, y - _TOP / 2, plot.left() - 8, _TOP)
            painter.drawText(
                box, _Align.AlignRight | _Align.AlignVCenter, self._unit + abbreviated(value)
            )

    def _paint_bars(self, painter: QPainter, top: int) -> None:
        colours = theme.colours()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for number, value in enumerate(self._values):
            column = self.column(number)
            if number == self._picked:
                painter.fillRect(column, colours.hover)
            if value:
                width = min(column.width() * 0.72, _WIDEST_BAR)
                height = max(2.0, column.height() * value / top)
                bar = QRectF(
                    column.center().x() - width / 2, column.bottom() - height, width, height
                )
                painter.setBrush(colours.accent)
                painter.drawRoundedRect(bar, 2, 2)

    def _plot(self) -> QRectF:
        margins = map(theme.scaled, (_LEFT, _TOP, -_LABEL_WIDTH // 3, -_BOTTOM))
        return QRectF(self.rect()).adjusted(*margins)

    def _bar_at(self, x: float) -> int | None:
        plot = self._plot()
        number = math.floor((x - plot.left()) / plot.width() * len(self._bars))
        return number if 0 <= number < len(self._bars) else None

    def _pick(self, number: int | None) -> None:
        self._picked = number
        bar = None if number is None else self._bars[number]
        self.setAccessibleDescription(f"{bar.label}: {amounts(bar)}" if bar else "")
        shapes = Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if bar and bar.threads else shapes.ArrowCursor)
        self.update()

    def _choose(self) -> None:
        if self._picked is not None and (bar := self._bars[self._picked]).threads:
            self.chosen.emit(bar.query)


def amounts(tally: Tally) -> str:
    spent = f"{counted(tally.tokens, 'token')} in {counted(tally.threads, 'thread')}"
    return " · ".join(filter(None, (spent, str(tally.cost))))


def _round_top(highest: int) -> int:
    """Give a round, even number that is no lower."""
    unit: int = 10 ** max(0, len(str(highest)) - 2)
    return next(
        step * unit for step in (2, 4, 6, 8, 10, 20, 30, 40, 60, 80, 100) if step * unit >= highest
    )


def _short_date(period: str) -> str:
    if period.count("-") == 1:
        return f"{date.fromisoformat(f'{period}-01'):%b %Y}"
    day = date.fromisoformat(period)
    return f"{day.day} {day:%b}"
