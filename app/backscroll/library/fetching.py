"""Fetches from a thread's own files what the index does not hold."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from backscroll.errors import UserError
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.model import Event, Image, Place, Thread
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.scan.fetching import Fetcher
from backscroll_scanner.scan.messages import Fetch
from backscroll_scanner.sources.source import Location, Source, SourceState


class Fetching:
    """Its methods block, and any thread may call them."""

    def __init__(
        self, index: IndexReader, sources_of: Callable[[Thread], list[SourceState]]
    ) -> None:
        self._index = index
        self._sources_of = sources_of  # those that may hold a thread
        self._fetchers: dict[Source, Fetcher] = {}

    def close(self) -> None:
        for fetcher in list(self._fetchers.values()):
            fetcher.close()

    def entry(self, thread: Thread) -> Entry:
        if (entry := self._index.entry(thread)) is None:
            raise UserError("This thread is no longer in the index.")
        return entry

    def record(self, thread: Thread, place: Place) -> bytes:
        return self._fetch(thread, partial(Fetch, what="record", place=place))

    def image(self, thread: Thread, image: Image) -> bytes:
        request = partial(Fetch, what="image", place=image.place, number=image.number)
        return self._fetch(thread, request)

    def whole_text(self, thread: Thread, event: Event) -> str:
        """Fetch a text or output of which the index has only head and tail."""
        (whole,) = self.whole_events(thread, [event])
        return whole.output or whole.text or whole.input

    def whole_events(self, thread: Thread, clipped: Sequence[Event]) -> list[Event]:
        """Fetch events with nothing left out. It reads the history again, so ask for many."""
        data = self._fetch(thread, partial(Fetch, what="whole", events=tuple(clipped)))
        return msgspec.msgpack.decode(data, type=list[Event])

    def read_file(self, thread: Thread, path: str, offset: int, length: int) -> bytes:
        """Read a range of one of the thread's files, as it lies on its source."""
        place = Place(0, offset, length)
        return self._fetch(thread, partial(Fetch, what="range", place=place, path=path))

    def root_of(self, thread: Thread) -> str:
        """Give the path by which the agent's folder is reached, as in the thread's entry."""
        return self._way_to(thread, self.entry(thread))[1].path

    def _fetch(self, thread: Thread, request: Callable[[Location, Entry], Fetch]) -> bytes:
        entry = self.entry(thread)
        state, location = self._way_to(thread, entry)
        fetcher = self._fetchers.setdefault(state.source, Fetcher(state.source))
        try:
            return fetcher.fetch(request(location, entry))
        except Unreadable as error:
            raise UserError(f"Could not read {error.file or thread.file}: {error}") from error

    def _way_to(self, thread: Thread, entry: Entry) -> tuple[SourceState, Location]:
        if not (ways := self._ways_to(thread)):
            raise UserError("The source of this thread has been removed.")
        return max(ways, key=lambda way: entry.file.startswith(way[1].path))

    def _ways_to(self, thread: Thread) -> list[tuple[SourceState, Location]]:
        return [
            (state, location)
            for state in self._sources_of(thread)
            for location in state.locations
            if location.origin == thread.origin
        ]
