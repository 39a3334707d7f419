"""Arranges results as rows, with sub-agents folded under their parents."""

import time
from collections import defaultdict
from collections.abc import Iterator, Set

from msgspec import Struct

from backscroll.text import counted, moment
from backscroll.ui.search.finder import Results
from backscroll_scanner.index.search import Hit
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of
from backscroll_scanner.readers.registry import READERS

_UNITS = (
    ("y", 31_536_000),
    ("mo", 2_592_000),
    ("w", 604_800),
    ("d", 86_400),
    ("h", 3600),
    ("m", 60),
)


class ThreadRow(Struct, frozen=True, gc=False):
    key: str
    hit: Hit
    depth: int = 0
    children: int = 0
    unfolded: bool | None = None

    @property
    def thread(self) -> Thread:
        return self.hit.thread

    @property
    def title(self) -> str:
        return self.thread.title or "Untitled thread"

    @property
    def text(self) -> str:
        return ", ".join([self.title, *self._facts(), age(self.thread.updated_at)])

    @property
    def tip(self) -> str:
        thread = self.thread
        lines = (self.title, " · ".join(self._facts()), thread.cwd, moment(thread.updated_at))
        return "\n".join(filter(None, lines))

    def _facts(self) -> list[str]:
        thread = self.thread
        facts = (
            state_in_words(thread),
            READERS[thread.agent].label,
            place_of(thread),
            thread.branch if not thread.inferred_branch else f"{thread.inferred_branch} (inferred)",
            thread.host,
            counted(thread.prompts, "prompt"),
            self.children and counted(self.children, "sub-agent"),
            thread.offline and "offline",
            thread.starred and "starred",
            thread.archived and "archived",
            *thread.tags,
        )
        return [fact for fact in dict.fromkeys(facts) if fact and isinstance(fact, str)]


def arrange(results: Results, unfolded: Set[str]) -> tuple[list[ThreadRow], int]:
    """Give the rows, and how many sub-agents have no listed parent to fold under."""
    if results.query.words or results.query.asks_for("spawned"):
        return [ThreadRow(hit.thread.key, hit) for hit in results.hits], 0
    children: defaultdict[str | None, list[Hit]] = defaultdict(list)
    for hit in results.hits:
        if hit.thread.spawned:
            children[hit.thread.parent_key].append(hit)
    rows: list[ThreadRow] = []
    for hit in results.hits:
        if hit.thread.spawned:
            continue
        if (key := hit.thread.key) in children:
            rows += _family(hit, children, unfolded)
        else:
            rows.append(ThreadRow(key, hit))
    return rows, sum(map(len, children.values()))


def _family(
    head: Hit, children: dict[str | None, list[Hit]], unfolded: Set[str]
) -> Iterator[ThreadRow]:
    """Yield the visible rows of a thread and its sub-agents, which all leave `children`."""
    pending = [(head, 0, True)]
    while pending:
        hit, depth, visible = pending.pop()
        key = hit.thread.key
        below = children.pop(key, [])
        if visible:
            yield ThreadRow(key, hit, depth, len(below), key in unfolded if below else None)
        pending += [(each, depth + 1, visible and key in unfolded) for each in reversed(below)]


def state_in_words(thread: Thread) -> str:
    """Empty for a healthy thread."""
    if thread.state is State.COMPLETED:
        return ""
    if thread.cause is None or thread.state is State.RUNNING:
        return thread.state.capitalize()
    return thread.cause.label


def age(then: float) -> str:
    seconds = time.time() - then
    return next(
        (f"{int(seconds // size)}{unit}" for unit, size in _UNITS if seconds >= size), "now"
    )
