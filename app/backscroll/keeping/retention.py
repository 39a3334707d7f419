"""Which threads their agents are about to delete."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from msgspec import Struct

from backscroll.storage.documents import Document
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS

FORMAT = 1
SOON_DAYS = 7
_DAY = 86_400
_FOR_EVER_DAYS = 365  # who has set this much knows of the matter


class Risk(Struct, frozen=True):
    agent: str
    days: int  # after which it deletes a thread
    threads: int  # of which no copy is kept
    soon: int  # of those, how many go within `SOON_DAYS`


class _Told(Struct):
    version: int = FORMAT
    agents: frozenset[str] = frozenset()


_TOLD = Document("retention.json", _Told)


def risks(threads: Iterable[Thread], kept_keys: Container[str], now: float) -> list[Risk]:
    exposed: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for thread in threads:
        if not (thread.spawned or thread.key in kept_keys) and (days := retention_days(thread)):
            exposed[thread.agent].append((days, days - (now - thread.modified_at) / _DAY))
    return [
        Risk(agent, min(each)[0], len(each), sum(left <= SOON_DAYS for _, left in each))
        for agent, each in sorted(exposed.items())
    ]


def warning(found: Sequence[Risk]) -> str:
    """Say it in one sentence, however many agents there are."""
    if not found:
        return ""
    *others, last = (READERS[risk.agent].label for risk in found)
    who = f"{', '.join(others)} and {last}" if others else last
    days = " or ".join(map(str, sorted({risk.days for risk in found})))
    threads, soon = sum(risk.threads for risk in found), sum(risk.soon for risk in found)
    urgency = f", {soon:,} within a week" if soon else ""
    return f"{who} will delete {threads:,} of your threads after {days} days{urgency}."


def already_told() -> frozenset[str]:
    """Give the agents of whose deleting the user has heard."""
    return _TOLD.load().agents


def note_told(agents: Iterable[str]) -> None:
    _TOLD.change(lambda told: _Told(agents=told.agents.union(agents)))


def retention_days(thread: Thread) -> int | None:
    days = thread.retention_days
    if days is None or days < 0:
        days = READERS[thread.agent].retention_days
    return days if days and days < _FOR_EVER_DAYS else None
