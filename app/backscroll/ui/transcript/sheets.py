"""Keeps the sheets of recent blocks, and makes one again only when its content changes."""

from collections import OrderedDict
from collections.abc import Sequence

from PySide6.QtGui import QImage

from backscroll.text import counted
from backscroll.ui.transcript import runs
from backscroll.ui.transcript.compose import Composer, Setting, is_message
from backscroll.ui.transcript.feed import LONGEST_TALLY, Feed
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.pictures import Thumbnails
from backscroll.ui.transcript.plan import Block, Plan
from backscroll.ui.transcript.sheet import Sheet
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.text import texts_of
from backscroll_scanner.model import Event, Thread
from backscroll_scanner.outline import TOOLS, Mark
from backscroll_scanner.readers.registry import READERS

_KEPT = 300
_IMAGES_AN_EVENT = 24
_LONGEST_SIFTED = 20_000  # characters; a longer event is taken to hold every word


class Sheets:
    def __init__(self, plan: Plan, feed: Feed, thumbnails: Thumbnails, look: Look) -> None:
        self.look = look
        self.words: Sequence[str] = ()
        self.expanded: set[Block] = set()
        self._plan = plan
        self._feed = feed
        self._thumbnails = thumbnails
        self._made: OrderedDict[Block, tuple[object, Sheet]] = OrderedDict()
        self._checked: set[Block] = set()

    def __getitem__(self, block: Block) -> Sheet:
        return self._entry(block)[1]

    def recheck(self) -> None:
        """Note that events, folds or the words may have changed."""
        self._checked.clear()

    def restyle(self) -> None:
        """Note that the look changed."""
        self._made.clear()
        self._checked.clear()

    def is_ready(self, block: Block) -> bool:
        """Say whether a block's sheet is more than a stand-in."""
        return self._entry(block)[0] is not None

    def _entry(self, block: Block) -> tuple[object, Sheet]:
        if block not in self._checked:
            self._check(block)
        self._made.move_to_end(block)
        return self._made[block]

    def _check(self, block: Block) -> None:
        plan, thread = self._plan, self._feed.thread_shown
        assert thread is not None
        run = plan.run_at(block.position)
        speaker = self._speaker(thread, block) if plan.begins_answer(block) else ""
        in_run = bool(run) and block.is_event
        setting = Setting(speaker, plan.is_open(block), block in self.expanded, in_run)
        before, sheet = self._made.get(block, (None, None))
        content: object = before
        if run and not block.is_event:
            summary = self._summary(run)
            if (content := (setting, summary)) != before:
                sheet = Composer(self.look, (), thread.cwd, setting).run(summary)
        elif event := self._feed.event_at(block.position):
            thumbnails = self._thumbnails_of(thread, event, setting.is_open)
            words, awaited = self._words_in(event), [each is None for each in thumbnails]
            if (content := (setting, event, words, awaited)) != before:
                sheet = Composer(self.look, words, thread.cwd, setting).event(event, thumbnails)
        self._made[block] = (content, sheet or Composer(self.look, (), None, setting).waiting())
        self._checked.add(block)
        if len(self._made) > _KEPT:
            self._checked.discard(self._made.popitem(last=False)[0])

    def _words_in(self, event: Event) -> list[str]:
        """Only these shape its sheet, so a keystroke lays out few sheets again."""
        texts = (event.text, *texts_of(event)) if self.words else ()
        if sum(map(len, texts)) > _LONGEST_SIFTED:
            return list(self.words)
        text = fold("\0".join(texts))
        return [word for word in self.words if word in text]

    def _speaker(self, thread: Thread, block: Block) -> str:
        """A continuation begins with what another agent said."""
        parent = READERS.get(thread.parent_origin.agent) if thread.parent_origin else None
        event = self._feed.event_at(block.position) if parent else None
        return (parent if parent and event and event.inherited else READERS[thread.agent]).label

    def _summary(self, run: range) -> runs.Summary:
        plan, undone = self._plan, self._plan.outline.is_undone(run.start)
        if plan.count(run, Mark.CONTEXT) == len(run):
            return runs.Summary(f"Instructions in {counted(len(run), 'part')}", None, undone)
        steps, thoughts = plan.count(run, *TOOLS), plan.count(run, Mark.REASONING)
        if not (steps or thoughts):
            return runs.Summary(counted(len(run), "other event"), None, undone)
        tally = self._feed.tally(run)
        failed, unfinished = (
            plan.count(run, mark) for mark in (Mark.TOOL_FAILED, Mark.TOOL_UNFINISHED)
        )
        counts = runs.counts(steps, thoughts, failed, unfinished, tally)
        has_deeds = steps and len(run) <= LONGEST_TALLY and not plan.answers_only
        return runs.Summary(counts, tally.deeds if has_deeds else None, undone)

    def _thumbnails_of(self, thread: Thread, event: Event, is_open: bool) -> list[QImage | None]:
        shown = is_open or is_message(event)
        images = event.images[:_IMAGES_AN_EVENT] if shown else ()
        return [self._thumbnails.get(thread, image) for image in images]
