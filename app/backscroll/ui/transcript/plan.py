"""Which blocks a transcript has. Each is worked out from the outline when it is asked for."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from backscroll_scanner.outline import TOOLS, UNDONE, Mark, Outline

_WORK_MARKS = (*TOOLS, Mark.REASONING)
# Neighbours of one sort make a run. An undone event's sort is one more than a live one's.
_TALK, _WORK, _CONTEXT = 0, 1, 3
_ALL_SORTS = range(5)
_LIVE_SORTS: dict[int, int] = {**dict.fromkeys(_WORK_MARKS, _WORK), Mark.CONTEXT: _CONTEXT}
_SORTS = bytes(
    (sort := _LIVE_SORTS.get(byte & ~UNDONE, _TALK)) and sort + bool(byte & UNDONE)
    for byte in range(256)
)
_REMEMBERED_RUNS = 512
_ASIDES = (Mark.CONTEXT, Mark.DIVIDER)
# With final answers only, all else is work.
_BRIEF_SORTS = bytes(
    _TALK if byte in (Mark.USER, Mark.FAILURE) else _WORK + bool(byte & UNDONE)
    for byte in range(256)
)
# The last words of a turn, or those before the agent is woken by something other than a prompt.
_FINAL_ANSWER = re.compile(
    rb"%(reply)b++(?=%(context)b|[^%(prompt)b%(reply)b]*+(?:%(prompt)b|\Z))"
    % {
        b"reply": bytes([Mark.ASSISTANT]),
        b"context": bytes([Mark.CONTEXT]),
        b"prompt": bytes([Mark.USER]),
    }
)


class Block(NamedTuple):
    """An event, or the line that sums up a run. Blocks sort in reading order."""

    position: int
    is_event: bool = True


def _run_at(sorts: bytearray, even_of_one: bool, position: int) -> range | None:
    if sorts[position] == _TALK:
        return None
    start, stop = 0, len(sorts)
    for other in (sort for sort in _ALL_SORTS if sort != sorts[position]):
        start = max(start, sorts.rfind(other, start, position) + 1)
        if (found := sorts.find(other, position, stop)) >= 0:
            stop = found
    return range(start, stop) if stop - start > 1 or even_of_one else None


class Plan:
    """A run is a row of tool calls and thoughts, or of instructions. It folds into one block."""

    def __init__(self, outline: Outline | None = None, *, answers_only: bool = False) -> None:
        self.answers_only = answers_only
        self.folds: dict[Block, bool] = {}  # whether a block is open, where that is not the default
        self.set_outline(outline or Outline())

    def set_outline(self, outline: Outline) -> None:
        self.outline = outline
        self._sorts = bytearray(
            outline.marks.translate(_BRIEF_SORTS if self.answers_only else _SORTS)
        )
        for answer in _FINAL_ANSWER.finditer(outline.marks) if self.answers_only else ():
            self._sorts[answer.start() : answer.end()] = [_TALK] * len(answer[0])
        # A frame asks for the same few runs hundreds of times.
        self.run_at = lru_cache(_REMEMBERED_RUNS)(partial(_run_at, self._sorts, self.answers_only))

    def __len__(self) -> int:
        return len(self.outline)

    def block_at(self, position: int) -> Block:
        """Give the block that shows an event, or the run that hides it."""
        run = self.run_at(position)
        if run and not self.is_open(summary := Block(run.start, False)):
            return summary
        return Block(position)

    def nearest(self, block: Block) -> Block:
        """Give what stands for a block now, after folding or a new outline."""
        position = min(block.position, len(self) - 1)
        return self.block_at(position) if block.is_event else self._first_at(position)

    def first(self) -> Block:
        return self._first_at(0)

    def last(self) -> Block:
        return self.block_at(len(self) - 1)

    def span(self, block: Block) -> range:
        """Give the events that a block stands for. An open run leaves them to its steps."""
        if block.is_event:
            return range(block.position, block.position + 1)
        nothing = range(block.position, block.position)
        return nothing if self.is_open(block) else self.run_at(block.position) or nothing

    def after(self, block: Block) -> Block | None:
        if not (span := self.span(block)):
            return Block(block.position)
        return self._first_at(span.stop) if span.stop < len(self) else None

    def before(self, block: Block) -> Block | None:
        if (first := self._first_at(block.position)) < block:
            return first
        return self.block_at(block.position - 1) if block.position else None

    def walk(self, block: Block | None) -> Iterator[Block]:
        while block is not None:
            yield block
            block = self.after(block)

    def is_open(self, block: Block) -> bool:
        failed = block.is_event and self.outline.mark(block.position) is Mark.TOOL_FAILED
        return self.folds.get(block, failed)

    def set_open(self, block: Block, is_open: bool) -> None:
        self.folds[block] = is_open

    def unfold(self, position: int) -> None:
        """Open an event and the run around it."""
        self.folds[Block(position)] = True
        if run := self.run_at(position):
            self.folds[Block(run.start, False)] = True

    def open_latest_run(self) -> None:
        """Show the steps of work in progress, unless the user has folded them."""
        if self.answers_only:
            return
        if self._sorts.endswith(bytes([_WORK])) and (run := self.run_at(len(self) - 1)):
            self.folds.setdefault(Block(run.start, False), True)

    def begins_answer(self, block: Block) -> bool:
        """Say whether the agent first speaks or acts here after a prompt, or anew after a reply."""
        mark = self.outline.mark
        span = (not block.is_event and self.run_at(block.position)) or self.span(block)
        if not self.count(span, Mark.ASSISTANT, *_WORK_MARKS):
            return False
        if self._first_at(block.position) != block:
            return False
        earlier = (mark(position) for position in reversed(range(block.position)))
        said = next((each for each in earlier if each not in _ASIDES), Mark.USER)
        was_woken = said is Mark.ASSISTANT and mark(block.position - 1) is Mark.CONTEXT
        return said is Mark.USER or was_woken

    def count(self, span: range, *marks: Mark) -> int:
        """Count events within a span, undone ones too."""
        wanted = (mark | flag for mark in marks for flag in (0, UNDONE))
        return sum(self.outline.marks.count(mark, span.start, span.stop) for mark in wanted)

    def _first_at(self, position: int) -> Block:
        run = self.run_at(position)
        if run and run.start == position:
            return Block(position, False)
        return self.block_at(position)
