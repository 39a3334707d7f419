"""What agents have written that no reader knows, which is how a new format first shows."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from backscroll_scanner.model import Thread

_MUCH = 0.1  # of an agent's steps


class Unread(Struct, frozen=True, order=True):
    agent: str
    kind: str  # of record, or the name of a table or store
    count: int
    is_much: bool  # enough that whole threads, or much of them, may be missing


def tally(threads: Sequence[Thread], stores: Iterable[tuple[str, str, int]]) -> list[Unread]:
    """Add up the threads' unknown records, and the surveys' stores by agent, kind and count."""
    in_stores: Counter[tuple[str, str]] = Counter()
    for agent, kind, count in stores:
        in_stores[agent, kind] += count
    records: Counter[tuple[str, str]] = Counter()
    unknown: Counter[str] = Counter()
    steps: Counter[str] = Counter()
    for thread in threads:
        steps[thread.agent] += thread.events
        for kind, count in thread.unread:
            records[thread.agent, kind] += count
            unknown[thread.agent] += count
    return sorted(
        Unread(
            agent, kind, count, (agent, kind) in in_stores or unknown[agent] > _MUCH * steps[agent]
        )
        for (agent, kind), count in (records + in_stores).items()
    )
