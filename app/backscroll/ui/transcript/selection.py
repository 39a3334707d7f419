"""A stretch of text that may cross blocks."""

from typing import NamedTuple

from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.sheet import Spot

START = Spot(0, 0)
END = Spot(1 << 20, 0)


class Point(NamedTuple):
    block: Block
    spot: Spot


class Selection(NamedTuple):
    anchor: Point
    head: Point

    @classmethod
    def of_blocks(cls, one: Block, other: Block) -> "Selection":
        if one <= other:
            return cls(Point(one, START), Point(other, END))
        return cls(Point(one, END), Point(other, START))

    @property
    def first(self) -> Point:
        return min(self)

    @property
    def last(self) -> Point:
        return max(self)

    def within(self, block: Block) -> tuple[Spot, Spot] | None:
        first, last = self.first, self.last
        if not first.block <= block <= last.block:
            return None
        start = first.spot if block == first.block else START
        return start, last.spot if block == last.block else END
