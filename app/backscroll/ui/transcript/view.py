"""The scroll area that shows a thread. `painting`, `pointer` and `keys` take its events."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QFrame,
    QPushButton,
    QWidget,
)

from backscroll.ui import icons, theme
from backscroll.ui.transcript.feed import PAGE, Feed
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.pictures import Thumbnails
from backscroll.ui.transcript.plan import Block, Plan
from backscroll.ui.transcript.scrollbar import MarkedScrollBar
from backscroll.ui.transcript.scroller import Scroller
from backscroll.ui.transcript.selection import START, Point, Selection
from backscroll.ui.transcript.sheets import Sheets
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import State, Thread
from backscroll_scanner.outline import Outline

MARGIN = 24
LINE = 32  # pixels of one step of scrolling
RULE = 2  # the room at the top for a line that shows the focus

_BAR_STEPS = 1 << 29
_EDGE = 40  # what is revealed keeps this far from the top and the bottom
_MATCH_Y = 96  # near the top, since a failure card may yet take half of the room
_Slide = QAbstractSlider.SliderAction


class Bookmark(NamedTuple):
    """How a thread was left."""

    anchor: tuple[Block, int] | None
    sought: int | None
    current: Block | None
    folds: dict[Block, bool]
    expanded: frozenset[Block]


class TranscriptView(QAbstractScrollArea):
    outline_changed = Signal(object)
    current_changed = Signal()
    scrolled = Signal()  # by the user
    moved = Signal()  # for any reason; also when what is in view or selected changes

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Transcript")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.text_size = theme.TEXT
        self.feed = Feed(state.library, self)
        self._thumbnails = Thumbnails(state.library, self)
        self.bar = MarkedScrollBar(self)
        self.setVerticalScrollBar(self.bar)
        self._latest = QPushButton(icons.icon("arrow-down"), "Latest", self.viewport())
        self._latest.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._latest.clicked.connect(self.go_to_end)
        self.answers_only = QAction("Show only prompts and final answers", self, checkable=True)
        self.answers_only.setShortcut("O")
        self.answers_only.toggled.connect(self._replan)
        self._caret: Point | None = None
        self._bar_value = 0
        self.moved_at = 0.0
        self.show_thread(None)

        self.feed.outline_arrived.connect(self._take_outline)
        self.feed.arrived.connect(self._recheck)
        self.feed.failed.connect(state.complain)
        self._thumbnails.arrived.connect(self._recheck)
        self.bar.actionTriggered.connect(self._step)
        self.bar.valueChanged.connect(self._seek)
        theme.current().changed.connect(self._restyle)

    # What is shown

    def show_thread(self, thread: Thread | None, position: int | None = None) -> None:
        """Open a thread at an event, or at its end."""
        self.plan = Plan(answers_only=self.answers_only.isChecked())
        self.sheets = Sheets(self.plan, self.feed, self._thumbnails, self._look())
        self.scroller = Scroller(self.plan, lambda block: self.sheets[block].height)
        self.scroller.height = self.viewport().height()
        self.current: Block | None = None
        self.hovered: Block | None = None
        self.selection: Selection | None = None
        self._caret, self._sought = None, position
        self.is_loaded = False
        self._thumbnails.forget_unreadable()
        self.feed.open(thread, position)
        self.bar.set_hits(())
        self.refresh()

    def bookmark(self) -> Bookmark:
        folds, expanded = dict(self.plan.folds), frozenset(self.sheets.expanded)
        return Bookmark(self.scroller.anchor, self._sought, self.current, folds, expanded)

    def return_to(self, bookmark: Bookmark) -> None:
        """It may be called before the thread is loaded."""
        self.plan.folds, self.sheets.expanded = dict(bookmark.folds), set(bookmark.expanded)
        self._sought, self.current, self.selection = bookmark.sought, bookmark.current, None
        self.scroller.at_end = True
        if bookmark.anchor:
            self.scroller.place(*bookmark.anchor)
        self._recheck()

    def highlight(self, words: Sequence[str]) -> None:
        if tuple(words) != self.sheets.words:
            self.sheets.words = tuple(words)
            self._remeasure()
            self.refresh()

    def set_text_size(self, pixels: int) -> None:
        self.text_size = pixels
        self._restyle()

    def visible_text(self) -> str:
        return "\n".join(self.sheets[block].text() for block, _ in self.scroller.visible())

    def select(self, selection: Selection | None) -> None:
        self.selection = selection if selection and selection.anchor != selection.head else None
        self.viewport().update()
        self.moved.emit()

    def holds_focus(self) -> bool:
        """With a screen reader, the passage that has the caret takes the focus."""
        focused = QApplication.focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    @property
    def caret(self) -> Point | None:
        """None while it is turned off. It is always in the current block."""
        if not (self._caret and self.current and self.current.position < len(self.plan)):
            return None
        spot = self._caret.spot if self._caret.block == self.current else START
        return self.clamped(Point(self.current, spot))

    def put_caret(self, point: Point | None) -> None:
        """Show the caret at a point, and scroll no more than it takes to see it."""
        self._caret = point
        if point:
            self._bring_into_view(point.block, self.sheets[point.block].caret_box(point.spot))
        if point and point.block != self.current:
            self.set_current(point.block)
        else:
            self.refresh()

    def clamped(self, point: Point) -> Point:
        """Give the nearest point that exists now."""
        sheet = self.sheets[block := self.plan.nearest(point.block)]
        spot = min(point.spot, sheet.end)
        return Point(block, min(spot, sheet.end_of(spot.part)))

    def set_open(self, block: Block, is_open: bool) -> None:
        self._hold(block)
        self.plan.set_open(block, is_open)
        self.selection = None
        self._recheck()

    def expand(self, block: Block) -> None:
        self._hold(block)
        self.sheets.expanded.add(block)
        self.selection = None
        self._recheck()

    # Moving

    def scroll_by(self, pixels: int) -> None:
        before, was_ruled = dict(self.scroller.visible()), self.hides_top
        self._sought = None
        self.scroller.scroll(pixels)
        self._follow_scroller()
        shifts = [y - before[block] for block, y in self.scroller.visible() if block in before]
        if not shifts or was_ruled != self.hides_top:
            self.viewport().update()
        elif shifts[0]:
            self._shift_pixels(shifts[0])
        self.scrolled.emit()

    def go_to_end(self) -> None:
        self._sought, self.current, self.scroller.at_end = None, None, True
        self.refresh()

    def reveal(self, position: int) -> None:
        """Unfold an event, and bring it or its first match into view once it is loaded."""
        self._sought = position
        self._recheck()

    def move_to(self, block: Block) -> None:
        """Make a block the current one, and scroll no more than it takes to see it."""
        self._bring_into_view(block, QRect(0, 0, 1, self.sheets[block].height))
        self.set_current(block)

    def set_current(self, block: Block) -> None:
        self.current = block
        self.refresh()
        self.current_changed.emit()

    def show_further_match(self, forward: bool) -> bool:
        """Scroll to a match of the current block that lies beyond the view, if there is one."""
        if self.current is None or (top := self.top_of(self.current)) is None:
            return False
        heights = self.sheets[self.current].match_heights()
        below = [y for y in heights if top + y > self.scroller.height - _EDGE // 2]
        beyond = below[:1] if forward else [y for y in heights if top + y < 0][-1:]
        if beyond:
            self.scroller.place(self.current, _MATCH_Y - beyond[0])
            self.refresh()
        return bool(beyond) and self.top_of(self.current) != top

    def reading_position(self) -> int:
        """Give the event that stepping starts from, which is past the last when following."""
        if self._sought is not None:
            return self._sought
        if self.current is not None and self.top_of(self.current) is not None:
            return self.current.position
        top = next(self.scroller.visible(), None)
        return top[0].position if top and not self.scroller.at_end else len(self.plan)

    # Geometry

    @property
    def left(self) -> int:
        return max(MARGIN, (self.viewport().width() - self.sheets.look.width) // 2)

    @property
    def hides_top(self) -> bool:
        return bool(self._bar_value)

    def top_of(self, block: Block) -> int | None:
        return dict(self.scroller.visible()).get(block)

    def locate(self, point: QPoint) -> tuple[Block, QPoint] | None:
        """Give the block nearest to a point of the viewport, and the point within its sheet."""
        placed = list(self.scroller.visible())
        if not placed:
            return None
        block, y = next((each for each in reversed(placed) if each[1] <= point.y()), placed[0])
        return block, point - QPoint(self.left, y)

    def point_at(self, point: QPoint) -> Point | None:
        found = self.locate(point)
        return Point(found[0], self.sheets[found[0]].spot_at(found[1])) if found else None

    def box_of(self, point: Point) -> QRect:
        """Give the place of a caret in the viewport, which is empty if its block is out of view."""
        if (top := self.top_of(point.block)) is None:
            return QRect()
        return self.sheets[point.block].caret_box(point.spot).translated(self.left, top)

    def menu_box(self, block: Block) -> QRect:
        """Give the place, within a block's sheet, of the button for its menu."""
        return QRect(self.sheets.look.width + 4, self.sheets[block].box.top() + 2, 16, 16)

    def refresh(self) -> None:
        self._follow_scroller()
        self.viewport().update()

    def _follow_scroller(self) -> None:
        self.moved_at = time.monotonic()
        now, end = self.scroller.fractions()
        self._bar_value = round(now * _BAR_STEPS)
        if not self.bar.isSliderDown():
            self.bar.blockSignals(True)
            self.bar.setRange(0, round(end * _BAR_STEPS))
            self.bar.setPageStep(_BAR_STEPS - self.bar.maximum())
            self.bar.setValue(self._bar_value)
            self.bar.blockSignals(False)
        self._latest.setVisible(now < end)
        if placed := list(self.scroller.visible()):  # read ahead both ways
            self.feed.event_at(max(0, placed[0][0].position - PAGE // 2))
            self.feed.event_at(min(len(self.plan) - 1, placed[-1][0].position + PAGE // 2))
        self.moved.emit()

    def _bring_into_view(self, block: Block, box: QRect) -> None:
        self._sought = None
        highest = -box.top()
        lowest = highest + max(0, self.scroller.height - box.height() - _EDGE // 2)
        if (y := self.top_of(block)) is None:
            y = highest if block < next(self.scroller.visible(), (block,))[0] else lowest
        if (wanted := min(max(y, highest), lowest)) != self.top_of(block):
            self.scroller.place(block, wanted)
            self.scrolled.emit()

    def _shift_pixels(self, down: int) -> None:
        """The rule and the button stay in place, and the button must leave no copy behind."""
        viewport, button = self.viewport(), self._latest.geometry()
        viewport.scroll(0, down, viewport.rect().adjusted(0, RULE, 0, 0))
        viewport.update(button)
        viewport.update(button.translated(0, down))

    # Qt

    def resizeEvent(self, event: QResizeEvent) -> None:
        area = self.viewport().rect()
        self._latest.adjustSize()
        self._latest.move(area.bottomRight() - self._latest.rect().bottomRight() - QPoint(16, 12))
        self.scroller.height = area.height()
        if self._look().width != self.sheets.look.width:
            self._restyle()
        self._recheck()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() * 3 * LINE // 120))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The bar counts events and not pixels, so there is nothing for Qt to shift."""

    def _look(self) -> Look:
        return Look(self.text_size, self.viewport().width() - 2 * MARGIN)

    def _restyle(self) -> None:
        self.sheets.look = self._look()
        self.sheets.restyle()
        self._remeasure()
        self.refresh()

    def _remeasure(self) -> None:
        self.sheets.recheck()
        self.scroller.remeasure()

    def _replan(self, answers_only: bool) -> None:
        self.plan.answers_only, self.selection = answers_only, None
        self.plan.folds.clear()
        self.plan.set_outline(self.plan.outline)
        if anchor := self.scroller.anchor:
            self.scroller.place(anchor[0], max(0, anchor[1]))
        self._recheck()

    def _hold(self, block: Block) -> None:
        """Keep a block where it is while its height changes."""
        self._sought = None
        if (y := self.top_of(block)) is not None:
            self.scroller.place(block, y)

    def _take_outline(self, outline: Outline) -> None:
        if len(outline) < len(self.plan):  # the history was rewritten
            self.selection = None
        elif self.is_loaded and self.scroller.shows_end() and self._sought is None:
            self.scroller.at_end = True
        self.is_loaded = True
        self.plan.set_outline(outline)
        if (thread := self.feed.thread_shown) and thread.state is State.RUNNING:
            self.plan.open_latest_run()
        self._remeasure()
        self.bar.set_outline(outline)
        self.outline_changed.emit(outline)

    def _recheck(self) -> None:
        self._remeasure()
        if self.current is not None and self.is_loaded:
            self.current = self.plan.nearest(self.current) if len(self.plan) else None
        if self._sought is not None and len(self.plan):
            self._approach(Block(min(self._sought, len(self.plan) - 1)))
        self.refresh()

    def _approach(self, block: Block) -> None:
        """Place what is sought. Until its event arrives its height is a guess, so this recurs."""
        top = self.top_of(block) if self.current else None  # only stepping leaves the view still
        self.plan.unfold(block.position)
        self._remeasure()
        sheet, room = self.sheets[block], self.scroller.height
        match = next(iter(sheet.match_heights()), None)
        if match is None:
            top = _EDGE
        elif top is None or not 0 <= top + match < room - _EDGE:
            top = min(_EDGE, _MATCH_Y - match)
        self.scroller.place(block, top)
        if self.sheets.is_ready(block):
            self._sought, self.current = None, block
            self.current_changed.emit()

    def _step(self, action: int) -> None:
        page = self.scroller.height - LINE
        steps = {
            _Slide.SliderSingleStepAdd: LINE,
            _Slide.SliderSingleStepSub: -LINE,
            _Slide.SliderPageStepAdd: page,
            _Slide.SliderPageStepSub: -page,
        }
        if pixels := steps.get(_Slide(action)):
            self.scroll_by(pixels)

    def _seek(self, value: int) -> None:
        if value == self.bar.maximum():
            self.go_to_end()
        elif value != self._bar_value:
            self._sought = None
            self.scroller.seek(value / _BAR_STEPS)
            self.refresh()
            self.scrolled.emit()
