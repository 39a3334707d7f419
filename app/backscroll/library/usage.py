"""Tokens, cost and threads, added up by day, project, branch, model or agent.

A thread's usage holds only what it spent itself, so a fork never counts its parent again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from itertools import chain

from msgspec import Struct
from msgspec.structs import astuple

from backscroll.library.prices import Cost, Prices
from backscroll.library.project_names import ProjectName, project_names
from backscroll_scanner.index.query import Token
from backscroll_scanner.model import Thread, Tokens, Usage
from backscroll_scanner.places import project_of
from backscroll_scanner.readers.registry import READERS

_LONGEST_DAILY_TIMELINE = 120
_LONGEST_MONTHLY_TIMELINE = 60


class Facet(StrEnum):
    """Each is also a filter of the query language."""

    DAY = "day"
    PROJECT = "project"
    BRANCH = "branch"
    MODEL = "model"
    AGENT = "agent"


class Tally(Struct, frozen=True):
    label: str
    query: str  # finds its threads; empty where nothing was recorded to find them by
    tokens: int = 0
    threads: int = 0
    cost: Cost = Cost()
    by_kind: Tokens = Tokens()
    name: str = ""  # for scripts; empty where nothing was recorded


class Summary(Struct, frozen=True):
    total: Tally
    by: dict[Facet, list[Tally]]  # the latest day, or else the most tokens, first
    timeline: list[Tally]  # without gaps, the oldest first; by month if it is long


class _Group(Struct, frozen=True, gc=False):
    value: str
    label: str
    name: str = ""


_Names = dict[str, ProjectName]
_Spending = list[tuple[Thread, list[Usage]]]


def summarise(
    threads: Sequence[Thread], prices: Prices, today: date, days: int | None = None
) -> Summary:
    """Add up the last `days` days, or all time."""
    since = None if days is None else today - timedelta(days - 1)
    spending, names = list(_spending(threads, since)), project_names(threads)
    period = f" after:{since}" if since else ""
    by = {facet: _tallies(spending, names, prices, facet, period) for facet in Facet}
    return Summary(_total(spending, prices), by, _timeline(spending, prices, since, today))


def tallies(threads: Sequence[Thread], prices: Prices, facet: Facet) -> tuple[list[Tally], Tally]:
    """Add up all time by one facet, and give the total too."""
    spending = list(_spending(threads, None))
    return _tallies(spending, project_names(threads), prices, facet), _total(spending, prices)


def branch_of(thread: Thread, usage: Usage) -> str:
    """All that a thread spent is of its one branch, even what came before that was recorded."""
    return usage.branch if thread.stints else thread.current_branch or ""


def abbreviated(number: float) -> str:
    """Such as 950, 12.3k or 4M."""
    for unit in ("", "k", "M", "B"):
        if number < 999.5:
            return f"{number:.3g}{unit}"
        number /= 1000
    return f"{number:,.0f}T"


def _spending(
    threads: Iterable[Thread], since: date | None
) -> Iterator[tuple[Thread, list[Usage]]]:
    first_day = since.isoformat() if since else ""
    start = datetime.combine(since, time()).timestamp() if since else float("-inf")
    for thread in threads:
        usage = [each for each in thread.usage if each.day >= first_day]
        if usage or thread.updated_at >= start:
            yield thread, usage


def _total(spending: _Spending, prices: Prices) -> Tally:
    return _tally(_Group("", "Total"), "", [usage for _, usage in spending], prices)


def _tally(group: _Group, query: str, shares: Sequence[list[Usage]], prices: Prices) -> Tally:
    """Take what each thread spent. Prices go by day and model, so those are added up first."""
    alike: defaultdict[tuple[str, str], list[Tokens]] = defaultdict(list)
    for usage in chain.from_iterable(shares):
        alike[usage.day, usage.model].append(usage.tokens)
    spent = [Usage(*key, "", _sum(tokens)) for key, tokens in alike.items()]
    by_kind = _sum([usage.tokens for usage in spent])
    label = group.label or "Not recorded"
    return Tally(label, query, by_kind.total, len(shares), prices.cost(spent), by_kind, group.name)


def _sum(tokens: Sequence[Tokens]) -> Tokens:
    return Tokens(*map(sum, zip(*map(astuple, tokens), strict=True)))


def _tallies(
    spending: _Spending, names: _Names, prices: Prices, facet: Facet, period: str = ""
) -> list[Tally]:
    groups: defaultdict[_Group, list[list[Usage]]] = defaultdict(list)
    left: set[_Group] = set()  # branches that a thread has left, so `branch:` would miss it
    for thread, usage in spending:
        for group, share in _shares(thread, usage, names, facet).items():
            groups[group].append(share)
            if facet is Facet.BRANCH and group.value != thread.current_branch:
                left.add(group)
    rows = [
        _tally(group, _query("was" if group in left else facet, group, period), shares, prices)
        for group, shares in groups.items()
    ]
    if facet is Facet.DAY:
        return sorted(rows, key=lambda day: day.query, reverse=True)
    return sorted(rows, key=lambda tally: (-tally.tokens, -tally.threads, tally.label))


def _query(name: str, group: _Group, period: str) -> str:
    if not group.value:
        return ""
    if name == Facet.DAY:
        return str(Token(name, group.value))
    return f"{Token(name, group.value, exact=name != Facet.AGENT)}{period}"


def _shares(
    thread: Thread, usage: list[Usage], names: _Names, facet: Facet
) -> dict[_Group, list[Usage]]:
    if facet is Facet.AGENT:
        return {_Group(thread.agent, READERS[thread.agent].label, thread.agent): usage}
    if facet is Facet.PROJECT:
        name = names[project.id] if (project := project_of(thread)) else ProjectName("", "")
        return {_Group(name.value, name.label, name.label): usage}
    shares: dict[str, list[Usage]] = {}
    for each in usage:
        key = branch_of(thread, each) if facet is Facet.BRANCH else getattr(each, facet)
        shares.setdefault(key, []).append(each)
    if not usage:
        latest = {Facet.BRANCH: thread.current_branch, Facet.MODEL: "".join(thread.models[-1:])}
        shares[latest.get(facet) or ""] = []
    return {_Group(key, key, key): share for key, share in shares.items()}


def _timeline(spending: _Spending, prices: Prices, since: date | None, today: date) -> list[Tally]:
    if since is None:
        days = {each.day for _, usage in spending for each in usage if each.day}
        periods = _all_periods(min(days, default=today.isoformat()), today)
    else:
        periods = _days(since, today)
    width = len(periods[0])
    shares: defaultdict[str, defaultdict[str, list[Usage]]] = defaultdict(lambda: defaultdict(list))
    for thread, usage in spending:
        for each in usage:
            shares[each.day[:width]][thread.key].append(each)
    return [
        _tally(_Group(name, name, name), f"day:{name}", list(shares[name].values()), prices)
        for name in periods
    ]


def _all_periods(first_day: str, today: date) -> list[str]:
    """Days and months are compared as text, which also holds for a date that makes no sense."""
    days = _days(today - timedelta(_LONGEST_DAILY_TIMELINE - 1), today)
    if first_day >= days[0]:
        return [day for day in days if day >= min(first_day, days[-7])]
    now = today.year * 12 + today.month - 1
    numbers = range(now - _LONGEST_MONTHLY_TIMELINE + 1, now + 1)
    months = (f"{number // 12}-{number % 12 + 1:02}" for number in numbers)
    return [month for month in months if month >= first_day[:7]]


def _days(first: date, last: date) -> list[str]:
    return [(first + timedelta(n)).isoformat() for n in range((last - first).days + 1)]
