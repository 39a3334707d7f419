"""Answers the search box in the background, and again whenever the threads change."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import takewhile
from typing import Literal

from msgspec import Struct
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from backscroll.library.library import Library
from backscroll.library.selection import select
from backscroll.ui import background
from backscroll.ui.background import Cancelled
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.query import Query, parse
from backscroll_scanner.index.search import Hit, named_first
from backscroll_scanner.index.text import fold
from backscroll_scanner.model import State, Thread

Order = Literal["activity", "start", "title"]

_WARM_UP_AFTER_MS = 200
_SCREENFUL = 12
_FIRST_BATCH_SECONDS = 0.03
_BATCH_SECONDS = 0.15


class Results(Struct, frozen=True):
    """All that has been found so far."""

    query: Query
    hits: Sequence[Hit]
    complete: bool = False
    hidden: dict[str, int] = {}  # matches that are left out, as `Selection.hidden` names them


class Finder(QObject):
    started = Signal(object)  # the first results of a new query
    updated = Signal(object)

    def __init__(self, state: WindowState, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.order: Order = "activity"
        self._state = state
        self._search = _Search(state.library, Query(), self.order)
        self._latest = background.Latest(self)
        self._answered = self._busy = self._stale = False
        state.threads_changed.connect(self._refresh)
        self.started.connect(self._warm_up_soon, Qt.ConnectionType.SingleShotConnection)

    def find(self, text: str) -> None:
        self._search = _Search(self._state.library, parse(text), self.order)
        self._answered = False
        if self._state.loaded:
            self._run()

    def stop(self) -> None:
        self._latest.cancel()

    def _warm_up_soon(self) -> None:
        """Load what searching needs before the first keystroke, but after the first rows."""
        load = partial(import_module, "backscroll_scanner.index.bitmaps")
        QTimer.singleShot(_WARM_UP_AFTER_MS, self, lambda: background.run(self, load))

    def _refresh(self) -> None:
        # A search is left to end, or a busy thread could keep it from ever doing so.
        self._stale = True
        if not self._busy:
            self._run()

    def _run(self) -> None:
        self._busy, self._stale = True, False
        search = partial(self._search.run, self._state.threads.values(), not self._answered)
        self._latest.stream(search, self._take, self._fail)

    def _take(self, results: Results) -> None:
        answered, self._answered = self._answered, True
        self._busy = not results.complete
        (self.updated if answered else self.started).emit(results)
        if self._stale and not self._busy:
            self._run()

    def _fail(self, error: Exception) -> None:
        self._busy = False
        self._state.complain(error)


class _Search:
    """One query. It remembers its answers, so running again reads only threads that changed."""

    def __init__(self, library: Library, query: Query, order: Order) -> None:
        self._library = library
        self._query = query
        self._order = order
        self._answers: dict[str, tuple[Thread, Hit | None]] = {}

    def run(
        self,
        all_threads: Iterable[Thread],
        in_batches: bool,
        cancelled: Cancelled,
        send: Callable[[Results], None],
    ) -> None:
        query = self._query
        selection = select(all_threads, query, everything=False, spawned=True)
        threads = named_first(_ordered(selection.threads, self._order), query.sought)
        if not query.words:
            hits = [Hit(thread) for thread in threads]
        elif in_batches:
            hits = self._stream(threads, cancelled, send)
        else:
            hits = self._look_again(threads, cancelled)
        hidden = {
            name: len(self._look_again(group, cancelled) if query.words else group)
            for name, group in selection.hidden.items()
        }
        send(Results(query, hits, True, {name: count for name, count in hidden.items() if count}))

    def _stream(
        self, threads: Sequence[Thread], cancelled: Cancelled, send: Callable[[Results], None]
    ) -> list[Hit]:
        hits: list[Hit] = []
        due, sent = time.monotonic() + _FIRST_BATCH_SECONDS, 0

        def send_if_due() -> bool:
            """Asked between threads too, so an early hit does not wait for a later one."""
            nonlocal due, sent
            if len(hits) > sent and (time.monotonic() > due or len(hits) == _SCREENFUL):
                send(Results(self._query, tuple(hits)))
                due, sent = time.monotonic() + _BATCH_SECONDS, len(hits)
            return cancelled()

        for hit in self._search(threads, send_if_due):
            hits.append(hit)
        send(Results(self._query, hits))
        return hits

    def _look_again(self, threads: Sequence[Thread], cancelled: Cancelled) -> list[Hit]:
        answers = self._answers
        changed = [each for each in threads if answers.get(each.key, (None,))[0] != each]
        for _ in self._search(changed, cancelled):
            pass
        return [hit for thread in threads if (hit := answers[thread.key][1])]

    def _search(self, threads: Sequence[Thread], cancelled: Cancelled) -> Iterator[Hit]:
        found = {}
        for hit in self._library.search(threads, self._query.words, cancelled) if threads else ():
            found[hit.thread.key] = hit
            yield hit
        self._answers |= {thread.key: (thread, found.get(thread.key)) for thread in threads}


def _ordered(newest_first: Sequence[Thread], order: Order) -> Sequence[Thread]:
    if order == "title":
        return sorted(newest_first, key=lambda thread: fold(thread.title))
    if order == "start":
        return sorted(newest_first, key=lambda thread: -thread.started_at)
    # Threads that run side by side would otherwise swap places with every message.
    running = list(takewhile(lambda thread: thread.state is State.RUNNING, newest_first))
    return [*_ordered(running, "start"), *newest_first[len(running) :]]
