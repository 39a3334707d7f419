"""Answers the search box in the background, and again whenever the threads change."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from msgspec import Struct
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from backscroll.errors import UserError
from backscroll.keeping.wording import size_in_words
from backscroll.library.finding import Order, Search
from backscroll.library.library import Library
from backscroll.library.usage import abbreviated
from backscroll.ui import background
from backscroll.ui.background import Cancelled
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import Query, parse
from backscroll_scanner.model import Thread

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
    remark: str = ""  # on a pasted commit or line that led to no thread
    amounts: dict[str, str] = {}  # by key, if they are in order of size, tokens or cost


class Finder(QObject):
    started = Signal(object)  # the first results of a new query
    updated = Signal(object)

    def __init__(self, state: WindowState, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.order: Order = "activity"
        self.best_match = True  # for a query with words, in place of `order`
        self._state = state
        self._search = state.library.find(Query(), self.order)
        self._latest = background.Latest(self)
        self._remarked = ""
        self._answered = self._busy = self._stale = False
        state.threads_changed.connect(self._refresh)
        self.started.connect(self._warm_up_soon, Qt.ConnectionType.SingleShotConnection)

    def find(self, text: str) -> None:
        query = parse(text)
        order = "best" if self.best_match and query.sought else self.order
        self._search = self._state.library.find(query, order)
        self._answered, self._remarked = False, ""
        if self._state.loaded:
            self._run()

    def stop(self) -> None:
        self._latest.cancel()

    def _warm_up_soon(self) -> None:
        """Load what searching needs before the first keystroke, but after the first rows."""
        load = partial(import_module, "backscroll_scanner.index.ranking.ranker")
        QTimer.singleShot(_WARM_UP_AFTER_MS, self, lambda: background.run(self, load))

    def _refresh(self) -> None:
        # A search is left to end, or a busy thread could keep it from ever doing so.
        self._stale = True
        if not self._busy:
            self._run()

    def _run(self) -> None:
        self._busy, self._stale = True, False
        threads = list(self._state.threads.values())
        search = partial(_answer, self._state.library, self._search, threads, not self._answered)
        self._latest.stream(search, self._take, self._fail)

    def _take(self, results: Results) -> None:
        answered, self._answered = self._answered, True
        self._busy = not results.complete
        if results.remark and results.remark != self._remarked:
            self._remarked = results.remark
            self._state.tell(results.remark)
        (self.updated if answered else self.started).emit(results)
        if self._stale and not self._busy:
            self._run()

    def _fail(self, error: Exception) -> None:
        self._busy = False
        self._state.complain(error)


def _answer(
    library: Library,
    search: Search,
    threads: Sequence[Thread],
    in_batches: bool,
    cancelled: Cancelled,
    send: Callable[[Results], None],
) -> None:
    hits, remark = _made_by(library, threads, search.query.text)
    listed = {hit.thread.key for hit in hits}
    due, sent = time.monotonic() + _FIRST_BATCH_SECONDS, 0

    def send_if_due() -> bool:
        """Asked between threads too, so an early hit does not wait for a later one."""
        nonlocal due, sent
        if len(hits) > sent and (time.monotonic() > due or len(hits) == _SCREENFUL):
            send(Results(search.query, tuple(hits)))
            due, sent = time.monotonic() + _BATCH_SECONDS, len(hits)
        return cancelled()

    in_batches = in_batches and bool(search.query.words)
    for hit in search.hits(threads, send_if_due if in_batches else cancelled):
        if hit.thread.key not in listed:
            hits.append(hit)
    if in_batches:
        send(Results(search.query, hits))
    amounts = amounts_of(library, search.order, hits)
    send(Results(search.query, hits, True, search.hidden(cancelled), remark, amounts))


def amounts_of(library: Library, order: Order, hits: Sequence[Hit]) -> dict[str, str]:
    wordings: dict[Order, Callable[[Thread], object]] = {
        "size": lambda thread: thread.bytes and size_in_words(thread.bytes),
        "tokens": lambda thread: thread.tokens and abbreviated(thread.tokens),
        "cost": lambda thread: str(library.prices.cost(thread.usage)),
    }
    if (word := wordings.get(order)) is None:
        return {}
    return {hit.thread.key: str(word(hit.thread) or "unknown") for hit in hits}


def _made_by(library: Library, threads: Sequence[Thread], text: str) -> tuple[list[Hit], str]:
    """The threads behind a pasted commit, pull request or line go before those that mention it."""
    from backscroll.provenance.lookup import pasted_hits

    try:
        hits = pasted_hits(library, threads, text)
    except (UserError, OSError) as error:
        return [], str(error)
    return hits or [], "No thread is known to have made this." if hits == [] else ""
