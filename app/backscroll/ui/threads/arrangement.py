"""Arranges results as rows: sub-agents under their parents, scripted runs in folds, headings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from datetime import date, datetime, time, timedelta
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from backscroll.library.finding import Order
from backscroll.ui.search.finder import Results
from backscroll.ui.threads.rows import ThreadRow
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import project_of

_Time = Callable[[Thread], float]
_Children = dict[str | None, list[Hit]]

_TIMES: dict[Order, _Time] = {
    "activity": attrgetter("updated_at"),
    "start": attrgetter("started_at"),
}
_WEEKS_NAMED = 4
# A date beyond these is a history's mistake, and may be none that Python can name.
_OLDEST_NAMED, _LATEST_NAMED = (datetime(year, 1, 1).timestamp() for year in (2020, 2200))


class Arrangement(NamedTuple):
    rows: list[ThreadRow]
    listed: int  # threads, with the runs in folds
    strays: int = 0  # sub-agents that have no listed parent to fold under


def arrange(results: Results, order: Order, unfolded: Set[str], today: date) -> Arrangement:
    query, hits = results.query, results.hits
    time_of = None if query.words else _TIMES.get(order)
    children: _Children = defaultdict(list)
    if not (query.words or query.asks_for("spawned")):
        for hit in hits:
            if hit.thread.spawned:
                children[hit.thread.parent_key].append(hit)
        hits = [hit for hit in hits if not hit.thread.spawned]
    folds = _folds(hits, time_of) if time_of and not query.asks_for("headless") else {}
    rows: list[ThreadRow] = []
    for hit in hits:
        key = hit.thread.key
        if fold := folds.get(key):
            if hit is fold.hit:
                rows += _fold_and_runs(fold, children, unfolded)
        elif key in children:
            rows += _family(hit, children, unfolded)
        else:
            rows.append(ThreadRow(key, hit))
    if time_of:
        _add_headings(rows, time_of, today)
    return Arrangement(rows, len(hits), sum(map(len, children.values())))


def _folds(hits: Sequence[Hit], time_of: _Time) -> dict[str, ThreadRow]:
    """Give the fold of each run that is in one, by the run's key."""
    runs: defaultdict[tuple[date, str], list[Hit]] = defaultdict(list)
    for hit in hits:
        if (thread := hit.thread).headless and not _stays_in_view(thread):
            project = project_of(thread)
            runs[_day_of(time_of(thread)), project.id if project else ""].append(hit)
    rows = (
        ThreadRow(f"runs {day} {project}", each[0], unfolded=False, runs=tuple(each))
        for (day, project), each in runs.items()
        if len(each) > 1
    )
    return {hit.thread.key: row for row in rows for hit in row.runs}


def _stays_in_view(run: Thread) -> bool:
    failed = run.state is State.FAILED and not run.dismissed
    return failed or run.starred or run.state is State.RUNNING


def _fold_and_runs(fold: ThreadRow, children: _Children, unfolded: Set[str]) -> list[ThreadRow]:
    is_open = fold.key in unfolded
    walked = (run for run in fold.runs if is_open or run.thread.key in children)
    runs = [row for run in walked for row in _family(run, children, unfolded, 1, is_open)]
    return [replace(fold, unfolded=True), *runs] if is_open else [fold]


def _family(
    head: Hit, children: _Children, unfolded: Set[str], depth: int = 0, visible: bool = True
) -> Iterator[ThreadRow]:
    """Yield the visible rows of a thread and its sub-agents, which all leave `children`."""
    pending = [(head, depth, visible)]
    while pending:
        hit, depth, visible = pending.pop()
        key = hit.thread.key
        below = children.pop(key, [])
        if visible:
            yield ThreadRow(key, hit, depth, len(below), key in unfolded if below else None)
        pending += [(each, depth + 1, visible and key in unfolded) for each in reversed(below)]


def _add_headings(rows: list[ThreadRow], time_of: _Time, today: date) -> None:
    begins = float("inf")  # the period of the latest heading
    for number, row in enumerate(rows):
        if not row.depth and (then := time_of(row.hit.thread)) < begins:
            heading, begins = period_of(then, today)
            rows[number] = replace(row, heading=heading)


def period_of(then: float, today: date) -> tuple[str, float]:
    """Name the day, week or month of a moment, the older the coarser, and say when it begins."""
    if then <= _OLDEST_NAMED:
        return "Earlier", float("-inf")
    day = min(_day_of(then), today)
    monday, this_monday = (each - timedelta(each.weekday()) for each in (day, today))
    if (days := (today - day).days) < 2:
        return ("Today", "Yesterday")[days], _start_of(day)
    if monday == this_monday:
        return f"{day:%A}", _start_of(day)
    if (weeks := (this_monday - monday).days // 7) < _WEEKS_NAMED:
        return "Last week" if weeks == 1 else f"{weeks} weeks ago", _start_of(monday)
    return f"{day:%B %Y}", _start_of(day.replace(day=1))


def _day_of(then: float) -> date:
    return date.fromtimestamp(then if _OLDEST_NAMED < then < _LATEST_NAMED else _LATEST_NAMED)


def _start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
