"""All threads, as the window and the command line both see them."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal, Self

from backscroll.errors import UserError
from backscroll.keeping.keeper import Keeper
from backscroll.library import selection
from backscroll.library.overlay import Overlay
from backscroll.library.selection import Selection
from backscroll.storage import folders, settings
from backscroll.storage.marks import Marking, Marks
from backscroll.storage.settings import Settings
from backscroll_scanner import snapshot
from backscroll_scanner.index import search
from backscroll_scanner.index.query import Query, Word
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.index.search import Cancelled, Hit
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble, Store
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Event, Image, Place, Problem, Thread
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.scan.fetching import Fetcher
from backscroll_scanner.scan.messages import Fetch
from backscroll_scanner.scan.scanner import Scanner
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.snapshot import Snapshot
from backscroll_scanner.sources.files import slashed
from backscroll_scanner.sources.source import Access, Location, Source, SourceState

ScanListener = Callable[[ScanStatus], None]

_RUNNING_CHECK_SECONDS = 5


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
        self._overlay = Overlay()
        self._fetchers: dict[Source, Fetcher] = {}
        self._scanner: Scanner | None = None
        self._listener: ScanListener | None = None
        self._scans_copies = False
        self._closed = threading.Event()
        self._threads_lock = threading.Lock()
        self._scanner_lock = threading.RLock()
        self._load_settings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.keeper.close()
        with self._scanner_lock:
            self._closed.set()
            if self._scanner:
                self._scanner.stop()
        for fetcher in list(self._fetchers.values()):
            fetcher.close()
        self._store.close()

    # Scanning

    def scan(self, listener: ScanListener | None = None) -> list[str]:
        """Bring the index and the kept copies up to date, and warn of what could not be."""
        for _ in range(2):  # a source that was done before the index was lost is not done
            generation = self._store.generation
            scanner = self._start_scanner(listener or (lambda _: None), watch=False)
            scanner.wait()
            if generation == self._store.generation:
                break
        if trouble := scanner.status.trouble:
            raise IndexTrouble(trouble)
        offline = (state for state in self.sources() if state.offline)
        warnings = [f"{state.source.name} is offline: {state.offline}" for state in offline]
        return [*warnings, trouble] if (trouble := self.keeper.refresh()) else warnings

    def watch(self, listener: ScanListener) -> None:
        """Keep the index up to date until closed."""

        def hear(status: ScanStatus) -> None:
            self.keeper.nudge()
            listener(status)

        self._listener = hear
        self._start_scanner(hear, watch=True)
        self.keeper.follow(self._repeat_status)
        threading.Thread(target=self._watch_running, args=(listener,), daemon=True).start()

    def nudge(self) -> None:
        if self._scanner:
            self._scanner.nudge()

    def reload_settings(self) -> None:
        before = (self._sources(), self.settings.index)
        self._load_settings()
        self.keeper.nudge()
        if self._listener and before != (self._sources(), self.settings.index):
            self._start_scanner(self._listener, watch=True)

    def sources(self) -> list[SourceState]:
        return self._states(self._sources())

    def problems(self) -> list[Problem]:
        return self._index.problems()

    # Finding

    def threads(self) -> list[Thread]:
        """Give all threads, newest first."""
        with self._threads_lock:
            try:
                rows, sources = self._index.threads(), self._index.sources()
            except IndexDamaged:
                if not self._listener:
                    raise  # no scan is under way that would mend it
                rows, sources = [], []
            return self._overlay.threads(rows, sources, self._markings())

    def thread(self, name: str) -> Thread:
        return selection.named(self.threads(), name)

    def select(self, query: Query, *, everything: bool = False, spawned: bool = False) -> Selection:
        """Apply a query's filters. Its words are for `search`."""
        return selection.select(self.threads(), query, everything=everything, spawned=spawned)

    def search(
        self, threads: Iterable[Thread], words: Sequence[Word], cancelled: Cancelled = lambda: False
    ) -> Iterator[Hit]:
        return search.search(self._store, threads, words, cancelled)

    def positions(
        self, thread: Thread, words: Sequence[Word], cancelled: Cancelled = lambda: False
    ) -> list[int]:
        return search.positions(self._store, thread, words, cancelled)

    # Reading

    def transcript(self, thread: Thread) -> AbstractContextManager[Transcript]:
        return self._index.transcript(thread)

    def events(self, thread: Thread, start: int = 0, stop: int | None = None) -> list[Event]:
        return self._index.events(thread, start, stop)

    def snapshot(self, thread: Thread, position: int | None = None) -> Snapshot | None:
        with self.transcript(thread) as transcript:
            return snapshot.build(thread, transcript.outline(), transcript.events, position)

    def entry(self, thread: Thread) -> Entry:
        if (entry := self._index.entry(thread)) is None:
            raise UserError("This thread is no longer in the index.")
        return entry

    def is_own(self, thread: Thread) -> bool:
        """Say whether it lies in the user's own home, and not in a folder that was added."""
        return any(state.source.own for state, _ in self._ways_to(thread))

    def record(self, thread: Thread, place: Place) -> bytes:
        return self._fetch(thread, "record", place)

    def image(self, thread: Thread, image: Image) -> bytes:
        return self._fetch(thread, "image", image.place, image.number)

    def whole_text(self, thread: Thread, event: Event) -> str:
        """Fetch a text or output of which the index has only head and tail."""
        if (place := event.result_place or event.place) is None:
            raise UserError("The history does not hold the rest of this text.")
        return self._fetch(thread, "text", place).decode()

    def read_file(self, thread: Thread, path: str, offset: int, length: int) -> bytes:
        """Read a range of one of the thread's files, as it lies on its source."""
        return self._fetch(thread, "range", Place(0, offset, length, path))

    def root_of(self, thread: Thread) -> str:
        """Give the path by which the agent's folder is reached, as in the thread's entry."""
        return self._way_to(thread, self.entry(thread))[1].path

    def _fetch(
        self,
        thread: Thread,
        what: Literal["record", "image", "text", "range"],
        place: Place,
        number: int = 0,
    ) -> bytes:
        entry = self.entry(thread)
        state, location = self._way_to(thread, entry)
        fetcher = self._fetchers.setdefault(state.source, Fetcher(state.source))
        try:
            return fetcher.fetch(Fetch(location, entry, what, place, number))
        except Unreadable as error:
            raise UserError(f"Could not read {error.file or thread.file}: {error}") from error

    def _way_to(self, thread: Thread, entry: Entry) -> tuple[SourceState, Location]:
        if not (ways := self._ways_to(thread)):
            raise UserError("The source of this thread has been removed.")
        return max(ways, key=lambda way: entry.file.startswith(way[1].path))

    def _ways_to(self, thread: Thread) -> list[tuple[SourceState, Location]]:
        return [
            (state, location)
            for state in self._states(self._kept_sources() if thread.kept else self._sources())
            for location in state.locations
            if location.origin == thread.origin
        ]

    def _states(self, sources: Iterable[Source]) -> list[SourceState]:
        saved = {state.source.name: state for state in self._index.sources()}
        return [saved.get(source.name) or SourceState(source) for source in sources]

    def _kept_sources(self) -> list[Source]:
        """Who keeps no copies is spared a worker for them."""
        folder = self.keeper.store.folder
        return [Source(slashed(folder), Access.KEPT)] if folder.is_dir() else []

    def _copies_changed(self) -> None:
        if self._listener and not self._scans_copies:
            self._start_scanner(self._listener, watch=True)
        self._repeat_status()

    def _repeat_status(self) -> None:
        if self._listener and self._scanner:
            self._listener(self._scanner.status)

    def _sources(self) -> list[Source]:
        home = Source(slashed(Path.home()), own=True)
        added = (source for source in self.settings.sources if source.name != home.name)
        return list({source.name: source for source in (home, *added)}.values())

    def _load_settings(self) -> None:
        try:
            self.settings, self.settings_trouble = settings.load(), None
        except UserError as error:
            self.settings_trouble = str(error)

    def _markings(self) -> Mapping[str, Marking]:
        try:
            markings, self.marks_trouble = self.marks.all(), None
        except UserError as error:
            markings, self.marks_trouble = {}, str(error)
        return markings

    def _start_scanner(self, listener: ScanListener, *, watch: bool) -> Scanner:
        tool_output = None if self.settings_trouble else self.settings.index.tool_output
        kept = self._kept_sources()
        sources = self._sources() + kept
        scanner = Scanner(self._store, sources, listener, tool_output=tool_output, watch=watch)
        with self._scanner_lock:
            if self._closed.is_set():
                raise UserError("Backscroll is closing.")
            if self._scanner:
                self._scanner.stop()
            # Settings that cannot be read name no sources, which is no reason to forget any.
            if not self.settings_trouble:
                with suppress(IndexTrouble):  # the scan meets it too, and reports it
                    scanner.forget_other_sources()
            self._scanner, self._scans_copies = scanner, bool(kept)
            scanner.start()
        return scanner

    def _watch_running(self, listener: ScanListener) -> None:
        """A killed agent changes no file, yet its thread stops running."""
        while not self._closed.wait(_RUNNING_CHECK_SECONDS):
            if self._overlay.some_are_running and self._scanner:
                listener(self._scanner.status)
