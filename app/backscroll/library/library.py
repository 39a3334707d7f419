"""All threads, as the window and the command line both see them."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from backscroll.errors import UserError
from backscroll.keeping.keeper import Keeper
from backscroll.library import saved_page, selection
from backscroll.library.fetching import Fetching
from backscroll.library.finding import Order, Reach, Search
from backscroll.library.liveness import Liveness
from backscroll.library.overlay import Overlay
from backscroll.library.prices import Prices
from backscroll.library.projects import speakers_among
from backscroll.library.scanning import ScanListener, Scanning, ScanPlan
from backscroll.library.unread import Unread, tally
from backscroll.storage import folders, settings
from backscroll.storage.handovers import Handovers, Parent
from backscroll.storage.marks import Marking, Marks
from backscroll.storage.settings import Settings
from backscroll_scanner import snapshot
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Cancelled
from backscroll_scanner.index.query import Query, Word
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.index.search import Searcher, never
from backscroll_scanner.index.store import IndexDamaged, Store
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Event, Problem, Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.snapshot import Snapshot
from backscroll_scanner.sources import wsl
from backscroll_scanner.sources.files import slashed
from backscroll_scanner.sources.source import Access, Source, SourceState

_RUNNING_CHECK_SECONDS = 1
_IDLE_CHECK_SECONDS = 5


class Library:
    """Its methods block, and any thread may call them."""

    def __init__(self) -> None:
        self.marks = Marks()
        self.keeper = Keeper(
            self, self.marks, agents=lambda: self.settings.keep.agents, changed=self._copies_changed
        )
        self.settings = Settings()
        self.settings_trouble: str | None = None
        self.marks_trouble: str | None = None
        self._store = Store(folders.cache_folder(), on_lost=self.nudge)
        self._index = IndexReader(self._store)
        self._handovers = Handovers()
        self.liveness = Liveness(self._index.events)
        self._overlay = Overlay(self.liveness)
        self.fetching = Fetching(self._index, self._sources_of)
        self._searcher = Searcher(self._store)
        self._scanning = Scanning(self._store, self._scan_plan)
        self._closed = threading.Event()
        self._threads_lock = threading.Lock()
        self._load_settings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.keeper.close()
        self._closed.set()
        self._scanning.close()
        self.fetching.close()
        self._store.close()

    # Scanning

    def scan(self, listener: ScanListener | None = None) -> list[str]:
        """Bring the index and the kept copies up to date, and warn of what could not be."""
        self._scanning.scan(listener or (lambda _: None))
        offline = (state for state in self.sources() if state.offline)
        warnings = [f"{state.source.name} is offline: {state.offline}" for state in offline]
        return [*warnings, trouble] if (trouble := self.keeper.refresh()) else warnings

    def watch(self, listener: ScanListener) -> None:
        """Keep the index up to date until closed."""

        def hear(status: ScanStatus) -> None:
            self.keeper.nudge()
            listener(status)

        self._scanning.watch(hear)
        self.keeper.follow(self._scanning.repeat_status)
        threading.Thread(target=self._watch_running, args=(listener,), daemon=True).start()

    def nudge(self) -> None:
        self._scanning.nudge()

    def hurry(self, thread: Thread) -> None:
        """Have a thread that is only listed read next."""
        self._scanning.hurry(thread)

    def reload_settings(self) -> None:
        self._load_settings()
        self.keeper.nudge()
        self._scanning.follow_plan()

    def sources(self) -> list[SourceState]:
        """Leave out the stopped WSL distros in which no history was ever found."""
        states, distros = self._states(self._sources()), wsl.sources()
        return [s for s in states if s.locations or not (s.offline and s.source in distros)]

    def problems(self) -> list[Problem]:
        return self._index.problems()

    def unread(self) -> list[Unread]:
        return tally(self.threads(), self._index.unread_stores())

    # Finding

    def threads(self) -> list[Thread]:
        """Give all threads, newest first."""
        with self._threads_lock:
            try:
                rows, sources = self._index.threads(), self._index.sources()
            except IndexDamaged:
                if not self._scanning.is_watching:
                    raise  # no scan is under way that would mend it
                rows, sources = [], []
            return self._overlay.threads(rows, sources, self._markings(), self._parents())

    def first_page(self, view: str) -> list[Thread]:
        """Give the threads that were saved for a view, as they are now. Any index is quick."""
        rows, speakers = saved_page.load(view, self._index)
        overlay = Overlay(self.liveness, speakers)
        return overlay.threads(rows, self._index.sources(), self._markings(), self._parents())

    def save_first_page(self, view: str, shown: Iterable[Thread], among: Iterable[Thread]) -> None:
        revision = max((thread.revision for thread in among), default=0)
        saved_page.save(view, revision, shown, speakers_among(self._index.threads()))

    def thread(self, name: str) -> Thread:
        return selection.named(self.threads(), name)

    def find(self, query: Query, order: Order = "newest", reach: Reach = "spawned") -> Search:
        return Search(self._searcher, self.prices, query, order, reach)

    def positions(
        self, thread: Thread, words: Sequence[Word], cancelled: Cancelled = never
    ) -> list[int]:
        return self._searcher.positions(thread, words, cancelled)

    def events_near(
        self, threads: Iterable[Thread], texts: Iterable[str]
    ) -> Iterator[tuple[Thread, int, Event]]:
        """Yield every live event that holds one of the texts, and some that do not."""
        return self._searcher.events_near(threads, list(set(map(fold, texts))))

    # Reading

    def transcript(
        self, thread: Thread, *, required: bool = False
    ) -> AbstractContextManager[Transcript]:
        return self._index.transcript(thread, required=required)

    def events(self, thread: Thread, start: int = 0, stop: int | None = None) -> list[Event]:
        return self._index.events(thread, start, stop)

    def snapshot(self, thread: Thread, position: int | None = None) -> Snapshot | None:
        with self.transcript(thread) as transcript:
            return snapshot.build(thread, transcript.outline(), transcript.events, position)

    # For the keeper

    def entry(self, thread: Thread) -> Entry:
        return self.fetching.entry(thread)

    def root_of(self, thread: Thread) -> str:
        return self.fetching.root_of(thread)

    def read_file(self, thread: Thread, path: str, offset: int, length: int) -> bytes:
        return self.fetching.read_file(thread, path, offset, length)

    def _sources_of(self, thread: Thread) -> list[SourceState]:
        return self._states(self._kept_sources() if thread.kept else self._sources())

    def _states(self, sources: Iterable[Source]) -> list[SourceState]:
        saved = {state.source.name: state for state in self._index.sources()}
        return [saved.get(source.name) or SourceState(source) for source in sources]

    def _kept_sources(self) -> list[Source]:
        """Who keeps no copies is spared a worker for them."""
        folder = self.keeper.store.folder
        return [Source(slashed(folder), Access.KEPT)] if folder.is_dir() else []

    def _copies_changed(self) -> None:
        self._scanning.follow_plan()
        self._scanning.repeat_status()

    def _sources(self) -> list[Source]:
        home = Source(slashed(Path.home()), own=True)
        added = (source for source in self.settings.sources if source.name != home.name)
        return list({source.name: source for source in (home, *wsl.sources(), *added)}.values())

    def _load_settings(self) -> None:
        try:
            self.settings, self.settings_trouble = settings.load(), None
        except UserError as error:
            self.settings_trouble = str(error)
        self.prices = Prices(self.settings.prices, folders.cache_folder() / "prices.msgpack")

    def _markings(self) -> Mapping[str, Marking]:
        try:
            markings, self.marks_trouble = self.marks.all(), None
        except UserError as error:
            markings, self.marks_trouble = {}, str(error)
        return markings

    def _parents(self) -> Mapping[str, Parent]:
        try:
            return self._handovers.parents()
        except UserError as error:
            self.marks_trouble = self.marks_trouble or str(error)
            return {}

    def _scan_plan(self) -> ScanPlan:
        tool_output = None if self.settings_trouble else self.settings.index.tool_output
        return ScanPlan(self._sources() + self._kept_sources(), tool_output)

    def _watch_running(self, listener: ScanListener) -> None:
        """An agent that is killed, or that asks or is answered, may change no history."""
        overlay, wait = self._overlay, self._closed.wait
        while not wait(_RUNNING_CHECK_SECONDS if overlay.some_are_running else _IDLE_CHECK_SECONDS):
            with self._threads_lock:
                has_news = overlay.take_news()
            if has_news:
                self._scanning.repeat_status(listener)
