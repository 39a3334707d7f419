"""The one way to answer a query, for the window, the command line and the MCP server."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal

from backscroll.library.prices import Prices
from backscroll.library.selection import Selection, select
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Cancelled, Hit
from backscroll_scanner.index.query import Query, Word
from backscroll_scanner.index.ranking.request import request_of
from backscroll_scanner.index.search import Searcher, never
from backscroll_scanner.model import State, Thread

# "newest" goes by the last message alone, and "best" by how well the words match. The others
# put first the threads whose title and branch hold all the words.
Order = Literal["newest", "best", "activity", "start", "title", "size", "tokens", "cost"]
# Which of the threads that no filter asks for are included: both archived and spawned ones,
# spawned ones only, or neither.
Reach = Literal["all", "spawned", "listed"]


class Search:
    """One query. It remembers its answers, so asking again reads only the threads that changed.

    Its methods take threads newest first, as `Library.threads` gives them.
    """

    def __init__(
        self, searcher: Searcher, prices: Prices, query: Query, order: Order, reach: Reach
    ) -> None:
        self.query = query
        self._searcher = searcher
        self._prices = prices
        self.order = order
        self._reach = reach
        self._answers: dict[str, tuple[Thread, Hit | None]] = {}
        self._left_out: dict[str, list[Thread]] = {}

    def hits(self, threads: Sequence[Thread], cancelled: Cancelled = never) -> Iterator[Hit]:
        """Yield the matches in order, each as soon as it is found."""
        chosen = self._select(threads, self.query)
        self._left_out = chosen.hidden
        if self.order == "best" and (request := request_of(self.query)).terms:
            may_look_filtered = request.pasted and self.query.filters
            unfiltered = self._select(threads, Query()) if may_look_filtered else chosen
            return self._searcher.rank(request, chosen.threads, unfiltered.threads, cancelled)
        return self._matching(self._ordered(chosen.threads), cancelled)

    def hidden(self, cancelled: Cancelled = never) -> dict[str, int]:
        """Count the matches that the latest `hits` left out, as `Selection.hidden` names them."""
        counts = {
            name: sum(1 for _ in self._matching(group, cancelled))
            for name, group in self._left_out.items()
        }
        return {name: count for name, count in counts.items() if count}

    def _select(self, threads: Sequence[Thread], query: Query) -> Selection:
        reach = self._reach
        return select(threads, query, everything=reach == "all", spawned=reach == "spawned")

    def _ordered(self, threads: Sequence[Thread]) -> Sequence[Thread]:
        if self.order == "newest":
            return threads
        if self.order == "cost":
            threads = sorted(threads, key=lambda each: -(self._prices.cost(each.usage).usd or 0))
        else:
            threads = _sorted(threads, self.order)
        return _named_first(threads, self.query.sought)

    def _matching(self, threads: Sequence[Thread], cancelled: Cancelled) -> Iterator[Hit]:
        words, answers = self.query.words, self._answers
        if not words:
            yield from map(Hit, threads)
            return
        changed = [each for each in threads if answers.get(each.key, (None,))[0] != each]
        found = self._searcher.search(changed, words, cancelled) if changed else iter(())
        is_first = not answers
        hits = {}
        for hit in found:
            hits[hit.thread.key] = hit
            if is_first:
                yield hit
        if cancelled():
            return
        answers |= {thread.key: (thread, hits.get(thread.key)) for thread in changed}
        if not is_first:
            yield from (known for thread in threads if (known := answers[thread.key][1]))


def _sorted(newest_first: Sequence[Thread], order: Order) -> Sequence[Thread]:
    match order:
        case "title":
            return sorted(newest_first, key=lambda thread: fold(thread.title))
        case "start":
            return sorted(newest_first, key=lambda thread: -thread.started_at)
        case "size":
            return sorted(newest_first, key=lambda thread: -(thread.bytes or 0))
        case "tokens":
            return sorted(newest_first, key=lambda thread: -thread.tokens)
    # Threads that run side by side would otherwise swap places with every message.
    running = list(takewhile(lambda thread: thread.state is State.RUNNING, newest_first))
    return [*_sorted(running, "start"), *newest_first[len(running) :]]


def _named_first(threads: Sequence[Thread], words: Sequence[Word]) -> Sequence[Thread]:
    named = threads
    for text in (word.text for word in words):
        named = [t for t in named if text in fold(f"{t.title}\0{t.current_branch or ''}")]
    if len(named) in (0, len(threads)):
        return threads
    moved = set(map(id, named))
    return [*named, *(thread for thread in threads if id(thread) not in moved)]
