"""Tokens and threads, added up by day, project, branch, model or agent.

A thread's usage holds only what it spent itself, so a fork never counts its parent again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from enum import StrEnum

from msgspec import Struct

from backscroll.library.project_names import ProjectName, project_names
from backscroll_scanner.index.query import Token
from backscroll_scanner.model import Thread, Usage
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


class Summary(Struct, frozen=True):
    total: Tally
    by: dict[Facet, list[Tally]]  # the latest day, or else the most tokens, first
    timeline: list[Tally]  # without gaps, the oldest first; by month if it is long


class _Group(Struct, frozen=True, gc=False):
    value: str
    label: str


_Names = dict[str, ProjectName]
_Spending = list[tuple[Thread, list[Usage]]]


def summarise(threads: Sequence[Thread], today: date, days: int | None = None) -> Summary:
    """Add up the last `days` days, or all time."""
    since = None if days is None else today - timedelta(days - 1)
    spending, names = list(_spending(threads, since)), project_names(threads)
    period = f" after:{since}" if since else ""
    by = {
        facet: _tallies(spending, names, facet, "" if facet is Facet.DAY else period)
        for facet in Facet
    }
    by[Facet.DAY].sort(key=lambda day: day.query, reverse=True)
    total = Tally("Total", "", sum(tally.tokens for tally in by[Facet.AGENT]), len(spending))
    return Summary(total, by, _timeline(spending, since, today))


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


def _tallies(spending: _Spending, names: _Names, facet: Facet, period: str) -> list[Tally]:
    tokens: Counter[_Group] = Counter()
    threads: Counter[_Group] = Counter()
    for thread, usage in spending:
        for group, spent in _shares(thread, usage, names, facet).items():
            tokens[group] += spent
            threads[group] += 1
    tallies = [
        Tally(group.label or "Not recorded", _query(facet, group, period), spent, threads[group])
        for group, spent in tokens.items()
    ]
    return sorted(tallies, key=lambda tally: (-tally.tokens, -tally.threads, tally.label))


def _query(facet: Facet, group: _Group, period: str) -> str:
    exact = facet not in (Facet.DAY, Facet.AGENT)
    return f"{Token(facet, group.value, exact=exact)}{period}" if group.value else ""


def _shares(thread: Thread, usage: list[Usage], names: _Names, facet: Facet) -> dict[_Group, int]:
    if facet not in (Facet.DAY, Facet.MODEL):
        return {_group_of(thread, names, facet): sum(each.tokens.total for each in usage)}
    if not usage:
        name = thread.models[-1] if facet is Facet.MODEL and thread.models else ""
        return {_Group(name, name): 0}
    shares: dict[_Group, int] = {}
    for each in usage:
        name = each.day if facet is Facet.DAY else each.model
        group = _Group(name, name)
        shares[group] = shares.get(group, 0) + each.tokens.total
    return shares


def _group_of(thread: Thread, names: _Names, facet: Facet) -> _Group:
    if facet is Facet.AGENT:
        return _Group(thread.agent, READERS[thread.agent].label)
    if facet is Facet.PROJECT and (project := project_of(thread)):
        return _Group(names[project.id].value, names[project.id].label)
    branch = (thread.current_branch or "") if facet is Facet.BRANCH else ""
    return _Group(branch, branch)


def _timeline(spending: _Spending, since: date | None, today: date) -> list[Tally]:
    if since is None:
        days = {each.day for _, usage in spending for each in usage if each.day}
        periods = _all_periods(min(days, default=today.isoformat()), today)
    else:
        periods = _days(since, today)
    width = len(periods[0])
    tokens: Counter[str] = Counter()
    threads: Counter[str] = Counter()
    for _, usage in spending:
        threads.update({each.day[:width] for each in usage})
        for each in usage:
            tokens[each.day[:width]] += each.tokens.total
    return [Tally(name, f"day:{name}", tokens[name], threads[name]) for name in periods]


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
