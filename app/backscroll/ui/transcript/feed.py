"""Brings a thread's events from the index, a page at a time, without ever waiting."""

from collections import OrderedDict
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from backscroll.ui import background
from backscroll.ui.transcript.code import load_lexers
from backscroll.ui.transcript.runs import Tally
from backscroll_scanner.model import Event, Kind, Thread
from backscroll_scanner.outline import Outline

if TYPE_CHECKING:
    from backscroll.library.library import Library

PAGE = 32
LONGEST_TALLY = 1000

_KEPT_PAGES = 24
_PAGES_A_LOAD = 8  # the ones asked for last; in a fast scroll the others are out of view


class _Load(NamedTuple):
    outline: Outline | None
    pages: dict[int, list[Event]]
    tallies: dict[range, Tally]


class Feed(QObject):
    """What it lacks it fetches, and then it says `arrived`. Old pages serve until then."""

    outline_arrived = Signal(object)
    arrived = Signal()
    failed = Signal(object)

    def __init__(self, library: "Library", parent: QObject) -> None:
        super().__init__(parent)
        self.thread_shown: Thread | None = None
        self._library = library
        self._job = background.Latest(self)
        self._reset()

    def open(self, thread: Thread | None, position: int | None = None) -> None:
        self._job.cancel()
        self._reset()
        self.thread_shown = thread
        self._outline_is_stale = True
        if thread and position is not None:
            around = (position - PAGE // 2, position + PAGE // 2)
            self._wanted.update((max(0, each) // PAGE, None) for each in around)
        self._load_soon()

    def update(self, thread: Thread) -> None:
        before, self.thread_shown = self.thread_shown, thread
        if before is None or (before.row, before.revision) != (thread.row, thread.revision):
            self._outline_is_stale = True
            self._wanted.update(dict.fromkeys(self._used))
            self._load_soon()

    def event_at(self, position: int) -> Event | None:
        number, index = divmod(position, PAGE)
        self._used.add(number)
        if number not in self._fresh:
            self._wanted.pop(number, None)
            self._wanted[number] = None
            self._load_soon()
        if (page := self._pages.get(number)) is None:
            return None
        self._pages.move_to_end(number)
        return page[index] if index < len(page) else None

    def tally(self, run: range) -> Tally:
        if len(run) > LONGEST_TALLY:
            return Tally()
        if run not in self._fresh:
            self._wanted_runs.append(run)
            self._load_soon()
        return self._tallies.get(run.start, Tally())

    def _reset(self) -> None:
        self._pages: OrderedDict[int, list[Event]] = OrderedDict()
        self._tallies: dict[int, Tally] = {}
        self._fresh: set[int | range] = set()
        self._used: set[int] = set()
        self._wanted: dict[int, None] = {}
        self._wanted_runs: list[range] = []
        self._outline_is_stale = False
        self._busy = False

    def _load_soon(self) -> None:
        """Wait for the end of this frame, so that its wishes make one load."""
        if not self._busy:
            background.post(self, self._load)

    def _load(self) -> None:
        thread, with_outline = self.thread_shown, self._outline_is_stale
        numbers = list(self._wanted)[-_PAGES_A_LOAD:]
        runs = list(dict.fromkeys(self._wanted_runs[-4 * _PAGES_A_LOAD :]))
        if self._busy or thread is None or not (with_outline or numbers or runs):
            return
        self._wanted, self._wanted_runs = {}, []
        self._busy, self._outline_is_stale = True, False
        if numbers or with_outline:
            runs = []  # text comes first; the runs in view will be asked for again
        self._job.run(
            lambda: self._read(thread, with_outline, numbers, runs), self._take, self._fail
        )

    def _read(
        self, thread: Thread, with_outline: bool, numbers: list[int], runs: list[range]
    ) -> _Load:
        with self._library.transcript(thread) as transcript:
            outline = transcript.outline() if with_outline else None
            if outline:
                numbers += [max(0, len(outline) - back) // PAGE for back in (PAGE, 1)]
            pages = {n: transcript.events(n * PAGE, (n + 1) * PAGE) for n in set(numbers)}
            tallies = {run: Tally.of(transcript.events(run.start, run.stop)) for run in runs}
        for page in pages.values():
            load_lexers("".join(event.text for event in page if event.kind is Kind.ASSISTANT))
        return _Load(outline, pages, tallies)

    def _take(self, load: _Load) -> None:
        if load.outline is not None:
            self._fresh.clear()
        self._fresh.update(load.pages, load.tallies)
        self._pages.update(load.pages)
        self._tallies.update((run.start, tally) for run, tally in load.tallies.items())
        # Pages in use stay, however many: dropping one would only have it fetched again.
        for number in list(self._pages)[:-_KEPT_PAGES]:
            if number not in self._used and number not in load.pages:
                del self._pages[number]
                self._fresh.discard(number)
        self._used, self._wanted, self._wanted_runs = set(), {}, []
        self._busy = False
        if load.outline is not None:
            self.outline_arrived.emit(load.outline)
        self.arrived.emit()
        self._load_soon()

    def _fail(self, error: Exception) -> None:
        self._wanted, self._wanted_runs, self._busy = {}, [], False
        self._outline_is_stale = True  # the next try starts afresh
        self.failed.emit(error)
