from datetime import date, datetime

import pytest

from backscroll.library.prices import Prices
from backscroll.library.selection import select
from backscroll.library.usage import Facet, abbreviated, summarise
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Tokens, Usage
from backscroll_scanner.readers.registry import READERS
from tests.support.histories.codex import Rollout
from tests.support.reading import read_all
from tests.support.snapshots import a_thread

TODAY = date(2026, 10, 10)


def spender(*usage, day="2026-10-09", **fields):
    usage = tuple(Usage(day, model, "", Tokens(n)) for day, model, n in usage)
    models = tuple(each.model for each in usage)
    updated_at = datetime.fromisoformat(f"{day}T12:00").timestamp()
    return a_thread(usage=usage, models=models, updated_at=updated_at, **fields)


THREADS = [
    spender(
        ("2026-10-01", "big", 100), ("2026-10-09", "big-mini", 20), cwd="/w/shop", branch="fix"
    ),
    spender(("2026-10-09", "big", 3), cwd='/w/shop "two"', branch="fix/more", agent="pi"),
    spender(("2026-09-01", "big", 4000), day="2026-09-01", cwd="/w/shop", agent="copilot"),
    spender(),
]


def found(threads, tally):
    return select(threads, parse(tally.query), everything=True, spawned=True).threads


def rows(tallies):
    return [(each.label, each.tokens, each.threads) for each in tallies]


def test_a_thread_is_split_between_its_days_and_models():
    summary = summarise(THREADS, Prices(), TODAY)
    assert rows(summary.by[Facet.MODEL]) == [
        ("big", 4103, 3),
        ("big-mini", 20, 1),
        ("Not recorded", 0, 1),
    ]
    assert rows(summary.by[Facet.DAY][:2]) == [("2026-10-09", 23, 2), ("2026-10-01", 100, 1)]


def test_a_period_counts_only_what_was_spent_in_it():
    summary = summarise(THREADS, Prices(), TODAY, days=7)
    assert (summary.total.tokens, summary.total.threads) == (23, 3)
    assert [bar.tokens for bar in summary.timeline] == [0, 0, 0, 0, 0, 23, 0]


@pytest.mark.parametrize("days", [None, 30])
@pytest.mark.parametrize("facet", Facet)
def test_each_row_adds_to_the_total_and_its_query_finds_its_threads(facet, days):
    summary = summarise(THREADS, Prices(), TODAY, days)
    assert sum(tally.tokens for tally in summary.by[facet]) == summary.total.tokens
    for tally in filter(lambda tally: tally.query, summary.by[facet]):
        assert len(found(THREADS, tally)) == tally.threads


def test_a_long_history_is_charted_by_month():
    old = spender(("2025-12-30", "big", 1), ("2025-12-31", "big", 1))
    timeline = summarise([old, *THREADS], Prices(), TODAY).timeline
    assert rows(timeline[:2]) == [("2025-12", 2, 1), ("2026-01", 0, 0)]
    assert rows(timeline[-1:]) == [("2026-10", 123, 2)]
    assert found([old, *THREADS], timeline[0]) == [old]


@pytest.mark.parametrize("day", ["", "1-01-01", "1970-01-01", "9999-12-31"])
def test_an_absurd_date_costs_only_its_bar(day):
    summary = summarise([spender((day, "big", 5))], Prices(), TODAY)
    assert summary.total.tokens == 5
    assert 7 <= len(summary.timeline) <= 60


@pytest.mark.parametrize("paginated", [False, True])
def test_a_fork_does_not_count_its_parent_again(tmp_path, paginated):
    parent = Rollout(tmp_path, paginated=paginated).prompt("One").tokens(100).complete()
    fork = parent.fork()
    fork.total_tokens = parent.total_tokens
    fork.prompt("Two").tokens(7).complete()
    threads = [each.thread for each in read_all(READERS["codex"], tmp_path).values()]
    total = summarise(threads, Prices(), TODAY).total
    assert (total.tokens, total.threads) == (107, 2)


@pytest.mark.parametrize(
    ("number", "text"), [(0, "0"), (999, "999"), (12_345, "12.3k"), (999_999, "1M"), (4e9, "4B")]
)
def test_large_numbers_are_abbreviated(number, text):
    assert abbreviated(number) == text
