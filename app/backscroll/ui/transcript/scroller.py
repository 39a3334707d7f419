"""Scrolling by block and offset, which needs the heights of nearby blocks only."""

from collections.abc import Callable, Iterator

from backscroll.ui.transcript.plan import Block, Plan

END_MARGIN = 20


class Scroller:
    """Holds one block at a fixed place, so that others may change height without moving it."""

    def __init__(self, plan: Plan, height_of: Callable[[Block], int]) -> None:
        self.height = 0  # of the viewport
        self.at_end = True  # and stays there as the thread grows
        self._plan = plan
        self._height_of = height_of
        self._anchor = Block(0)
        self._anchor_y = 0
        self._known_end: tuple[Block, int] | None = None

    def remeasure(self) -> None:
        """Note that the blocks, their heights or that of the viewport may have changed."""
        self._known_end = None

    def visible(self) -> Iterator[tuple[Block, int]]:
        """Yield each block in view, with the place of its top edge."""
        if not len(self._plan):
            return
        top, y = self._top()
        for block in self._plan.walk(top):
            if y >= self.height:
                return
            yield block, y
            y += self._height_of(block)

    def place(self, block: Block, y: int) -> None:
        self._anchor, self._anchor_y, self.at_end = block, y, False

    @property
    def anchor(self) -> tuple[Block, int] | None:
        """What `place` was last given, or None while it follows the end."""
        return None if self.at_end else (self._anchor, self._anchor_y)

    def scroll(self, pixels: int) -> None:
        if len(self._plan) and pixels:
            block, y = self._top()
            self.place(block, y - pixels)
            self._follow_if_at_end()

    def seek(self, fraction: float) -> None:
        """Go to a fraction of the events."""
        if not len(self._plan):
            return
        exact = fraction * len(self._plan)
        block = self._plan.block_at(min(int(exact), len(self._plan) - 1))
        span = self._plan.span(block)
        if fraction <= 0:
            self.place(self._plan.first(), 0)
        else:
            self.place(block, -round((exact - span.start) / len(span) * self._height_of(block)))
        self._follow_if_at_end()

    def fractions(self) -> tuple[float, float]:
        """Give the fraction of the events above the view, now and when scrolled to the end."""
        if not len(self._plan):
            return 0, 0
        return self._fraction(*self._top()), self._fraction(*self._end())

    def shows_end(self) -> bool:
        return not len(self._plan) or self._top() == self._end()

    def _follow_if_at_end(self) -> None:
        self.at_end = self.shows_end()

    def _top(self) -> tuple[Block, int]:
        end = self._end()
        if self.at_end:
            return end
        block, y = self._settled(self._plan.nearest(self._anchor), self._anchor_y)
        return (block, y) if (block, -y) < (end[0], -end[1]) else end

    def _end(self) -> tuple[Block, int]:
        if self._known_end is None:
            last = self._plan.last()
            self._known_end = self._settled(last, self.height - END_MARGIN - self._height_of(last))
        return self._known_end

    def _settled(self, block: Block, y: int) -> tuple[Block, int]:
        """Restate a place by the block that crosses the top edge."""
        while y > 0 and (earlier := self._plan.before(block)):
            block, y = earlier, y - self._height_of(earlier)
        while y + (height := self._height_of(block)) <= 0 and (later := self._plan.after(block)):
            block, y = later, y + height
        return block, min(y, 0)

    def _fraction(self, block: Block, y: int) -> float:
        # The line of an open run stands for no event, yet must not read as the very top.
        events = len(self._plan.span(block)) or 0.001
        return (block.position + events * -y / self._height_of(block)) / len(self._plan)
