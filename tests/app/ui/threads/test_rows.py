from datetime import date, datetime

import pytest

from backscroll.ui.search.finder import Results
from backscroll.ui.threads.arrangement import arrange, period_of
from backscroll.ui.threads.rows import ThreadRow
from backscroll.ui.widgets.monograms import monogram
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.readers.registry import READERS

TODAY = date(2026, 10, 15)  # a Thursday


def at(month, day):
    return datetime(2026, month, day, 12).timestamp()


def thread(title, time=0.0, **fields):
    return Thread(title, title, Origin(None, "pi", "/"), "", title, time, time, time, **fields)


def rows_of(threads, query="", order="activity"):
    return arrange(Results(parse(query), list(map(Hit, threads))), order, set(), TODAY).rows


@pytest.mark.parametrize(
    ("then", "heading"),
    [
        (1e18, "Today"),
        (at(10, 15), "Today"),
        (at(10, 14), "Yesterday"),
        (at(10, 12), "Monday"),
        (at(10, 11), "Last week"),
        (at(9, 21), "3 weeks ago"),
        (at(9, 20), "September 2026"),
        (-1e18, "Earlier"),
    ],
)
def test_the_older_a_heading_the_coarser(then, heading):
    assert period_of(then, TODAY)[0] == heading


def test_only_a_list_in_order_of_time_has_headings():
    threads = [thread(str(day), at(10, day)) for day in (15, 9, 6, 1)]
    assert [row.heading for row in rows_of(threads)] == ["Today", "Last week", "", "2 weeks ago"]
    assert not any(row.heading for row in rows_of(threads, order="size") + rows_of(threads, "a"))


def test_runs_fold_by_project_and_day():
    places = [(15, "/shop"), (15, "/blog"), (15, "/shop"), (14, "/shop"), (14, "/shop")]
    runs = [
        thread(str(n), at(10, day), cwd=cwd, headless=True) for n, (day, cwd) in enumerate(places)
    ]
    assert [[each.key for each in row.threads] for row in rows_of(runs)] == [
        ["0", "2"],
        ["1"],
        ["3", "4"],
    ]
    assert len(rows_of(runs, "is:headless")) == len(runs)


@pytest.mark.parametrize(
    ("found", "shown"),
    [
        ("Round the cart total once", ""),
        ("…the cart total…", ""),
        ("Round the cart total once. Then test it.", "…Then test it."),
        ("…cart total once and for all", "…and for all"),
        ("…the cart is empty", "…the cart is empty"),
    ],
)
def test_a_snippet_never_repeats_the_title(found, shown):
    assert ThreadRow("", Hit(thread("Round the cart total once"), 0, found)).snippet == shown


def test_every_agent_has_a_mark_of_its_own():
    assert len(set(map(monogram, READERS))) == len(READERS)
