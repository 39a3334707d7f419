"""Moves the caret, and the selection with it, by character, word, line and page."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor

from backscroll.ui.transcript.selection import START, Point, Selection
from backscroll.ui.transcript.sheet import Spot
from backscroll.ui.transcript.view import LINE, TranscriptView

_Key = QKeySequence.StandardKey
_Move = QTextCursor.MoveOperation
# These mean nothing else in the transcript, so they call up the caret.
_SUMMONS = (
    _Key.SelectNextChar,
    _Key.SelectPreviousChar,
    _Key.SelectNextWord,
    _Key.SelectPreviousWord,
    _Key.MoveToNextWord,
    _Key.MoveToPreviousWord,
)


class Caret:
    def __init__(self, view: TranscriptView) -> None:
        self._view = view
        # Each way has a key that moves, and one that selects.
        ways: dict[str, Callable[[Point], Point]] = {
            "NextChar": partial(self._along, _Move.NextCharacter, True),
            "PreviousChar": partial(self._along, _Move.PreviousCharacter, False),
            "NextWord": partial(self._along, _Move.NextWord, True),
            "PreviousWord": partial(self._along, _Move.PreviousWord, False),
            "NextLine": partial(self._across, True),
            "PreviousLine": partial(self._across, False),
            "StartOfLine": partial(self._within, _Move.StartOfLine),
            "EndOfLine": partial(self._within, _Move.EndOfLine),
            "NextPage": partial(self._page, 1),
            "PreviousPage": partial(self._page, -1),
            "StartOfDocument": lambda _: Point(view.plan.first(), START),
            "EndOfDocument": lambda _: Point(view.plan.last(), view.sheets[view.plan.last()].end),
        }
        self._keys = {
            getattr(_Key, f"{verb}{name}"): (way, verb == "Select")
            for name, way in ways.items()
            for verb in ("MoveTo", "Select")
        }

    def toggle(self) -> None:
        view = self._view
        view.put_caret(None if view.caret or not len(view.plan) else self._start())

    def press(self, event: QKeyEvent) -> bool:
        view = self._view
        key = next(filter(event.matches, self._keys if view.caret else _SUMMONS), None)
        if key is None:
            return False
        way, selects = self._keys[key]
        start, selection = self._start(), view.selection
        if selection and key in (_Key.MoveToNextChar, _Key.MoveToPreviousChar):
            point = view.clamped(selection.last if key is _Key.MoveToNextChar else selection.first)
        else:
            point = way(start)
        view.select(Selection(selection.anchor if selection else start, point) if selects else None)
        view.put_caret(point)
        return True

    def _start(self) -> Point:
        """A caret that was scrolled away starts again at the first whole line in view."""
        view = self._view
        if view.selection:
            return view.clamped(view.selection.head)
        point = view.caret or (Point(view.current, START) if view.current else None)
        if point and view.viewport().rect().intersects(view.box_of(point)):
            return point
        return view.point_at(QPoint(view.left, LINE // 2)) or Point(view.plan.first(), START)

    def _within(self, move: _Move, point: Point) -> Point:
        block, (part, position) = point
        cursor = self._view.sheets[block].parts[part].document.cursor(position, position)
        cursor.movePosition(move)
        return Point(block, Spot(part, cursor.position()))

    def _along(self, move: _Move, forward: bool, point: Point) -> Point:
        moved = self._within(move, point)
        return moved if moved != point else self._beyond(forward, point) or point

    def _across(self, forward: bool, point: Point) -> Point:
        if (moved := self._within(_Move.Down if forward else _Move.Up, point)) != point:
            return moved
        if not (edge := self._beyond(forward, point)):
            return self._within(_Move.End if forward else _Move.Start, point)
        sheets = self._view.sheets
        x = sheets[point.block].caret_box(point.spot).x()
        y = sheets[edge.block].caret_box(edge.spot).center().y()
        return Point(edge.block, sheets[edge.block].spot_at(QPoint(x, y)))

    def _beyond(self, forward: bool, point: Point) -> Point | None:
        """Give the nearer end of the neighbouring part."""
        plan, sheets = self._view.plan, self._view.sheets
        part = point.spot.part + (1 if forward else -1)
        if 0 <= part < len(sheets[point.block].parts):
            return Point(
                point.block, Spot(part, 0) if forward else sheets[point.block].end_of(part)
            )
        block = plan.after(point.block) if forward else plan.before(point.block)
        return Point(block, START if forward else sheets[block].end) if block else None

    def _page(self, direction: int, point: Point) -> Point:
        view = self._view
        view.put_caret(point)
        place = view.box_of(point).center()
        view.scroll_by(direction * (view.scroller.height - LINE))
        return view.point_at(place) or point
