from datetime import date

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PySide6.QtCore import Qt

from backscroll.library.prices import Prices
from backscroll.library.selection import select
from backscroll.library.usage import Facet, summarise
from backscroll.storage import searches
from backscroll.ui.organise.prompts import LinePrompt
from backscroll.ui.scopes import tree
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Cause, Origin, State, Thread
from tests.support.screen import (
    activate,
    click_row,
    press,
    scope,
    search,
    shown_dialog,
    wait,
    wait_for_titles,
)

AWKWARD = st.sampled_from(["main", "Main", "fix/a", "fix/ab", 'say "hi"', "-x", "=y", "né"])
THREADS = st.builds(
    Thread,
    key=st.uuids().map(str),
    origin=st.builds(
        Origin,
        st.sampled_from([None, "gpu", "dev@gpu"]),
        st.sampled_from(["pi", "copilot"]),
        st.just("/"),
    ),
    **dict.fromkeys(("id", "file", "title"), st.just("")),
    **dict.fromkeys(("started_at", "updated_at", "modified_at"), st.just(0.0)),
    **dict.fromkeys(("spawned", "archived", "starred", "dismissed"), st.sampled_from([0, 0, 1])),
    state=st.sampled_from(State),
    cause=st.sampled_from([Cause.AUTH, Cause.KILLED]),
    cwd=st.sampled_from([None, "/a/shop", "/b/shop", "/c/b/shop", "/a/my shop"]),
    remote_url=st.sampled_from([None, "git@example.com:acme/shop.git"]),
    branch=st.none() | AWKWARD,
    tags=st.lists(AWKWARD, max_size=2, unique=True).map(tuple),
)


def walk(scopes):
    for each in scopes:
        yield each
        yield from walk(each.children)


@given(st.lists(THREADS, min_size=8, max_size=25))
def test_every_count_is_what_the_scope_lists(threads):
    scopes = [each for each in walk(tree.build(threads)) if each.query is not None]
    assert len({each.key for each in scopes}) == len(scopes)
    for each in scopes:
        listed = select(threads, parse(each.query), everything=False, spawned=False).threads
        assert each.count == len(listed), each.query


@given(st.lists(THREADS, min_size=8, max_size=25))
def test_usage_has_the_same_projects(threads):
    threads = [replace(each, spawned=False, archived=False) for each in threads]
    scopes = [each for each in walk(tree.build(threads)) if each.icon == "folder"]
    tallies = summarise(threads, Prices(), date.today()).by[Facet.PROJECT]
    in_usage = {(each.label, each.query, each.threads) for each in tallies if each.query}
    assert {(each.label, each.query, each.count) for each in scopes} == in_usage
    assert len({each.label for each in scopes}) == len(scopes)


def test_a_search_is_saved_as_a_scope_and_removed(qtbot, window, write):
    write("Round the total", 0, branch="fix/a"), write("Tidy up", 1, branch="fix/a")
    search(qtbot, window, "branch:fix round")
    press(qtbot, "Ctrl+S")
    qtbot.keyClicks(shown_dialog(qtbot, window, LinePrompt).field, "Rounding\r")
    activate(qtbot, window)
    assert scope(qtbot, window, "Rounding") == window.scopes.current
    assert searches.load() == {"Rounding": "branch:fix round"}
    wait(qtbot, lambda: scope(qtbot, window, "Rounding").count == 1)

    click_row(qtbot, window.scopes, scope(qtbot, window, "All threads"))
    wait_for_titles(qtbot, window, ["Tidy up", "Round the total"])
    click_row(qtbot, window.scopes, scope(qtbot, window, "Rounding"))
    wait_for_titles(qtbot, window, ["Round the total"])

    window.scopes.saved.remove.trigger()
    wait(qtbot, lambda: not any(row.is_saved for row in window.scopes.rows))
    assert searches.load() == {}


def test_the_count_of_a_saved_search_follows_the_threads(qtbot, request, write):
    searches.save("Fixes", "branch:fix")
    window = request.getfixturevalue("window")
    write("Round the total", branch="fix/a").spawn().turn("A sub-agent, which is not counted")
    wait(qtbot, lambda: len(window.state.threads) == 2)
    wait(qtbot, lambda: scope(qtbot, window, "Fixes").count == 1)
    write("Tidy up", 1, branch="fix/b")
    wait(qtbot, lambda: scope(qtbot, window, "Fixes").count == 2)


def test_a_click_writes_the_filter_and_keeps_the_words(qtbot, window, write):
    write("Round the total", 0, branch="fix/a")
    write("Round the tax", 1, branch="fix/ab")
    write("Tidy up", 2, branch="fix/a")
    wait_for_titles(qtbot, window, ["Tidy up", "Round the tax", "Round the total"])
    search(qtbot, window, "is:failed round")

    click_row(qtbot, window.scopes, scope(qtbot, window, "fix/a"))
    assert window.threads.box.text() == "project:=shop branch:=fix/a round"
    wait_for_titles(qtbot, window, ["Round the total"])

    click_row(qtbot, window.scopes, scope(qtbot, window, "All threads"))
    assert window.threads.box.text() == "round"


def test_typing_a_filter_marks_its_scope(qtbot, window):
    search(qtbot, window, "zebra is:running")
    assert scope(qtbot, window, "Running") == window.scopes.current
    search(qtbot, window, "branch:zebra")
    assert window.scopes.current is None


def test_failed_groups_by_cause_and_leaves_out_the_dismissed(qtbot, window, write):
    write("Out of quota", 0).prompt("Go on").fail()
    write("Logged out", 1).prompt("Go on").fail("401 Unauthorized", "unauthorized")
    assert scope(qtbot, window, "Login refused").count == 1
    click_row(qtbot, window.scopes, scope(qtbot, window, "Usage limit"))
    wait_for_titles(qtbot, window, ["Out of quota"])

    thread = window.threads.list.rows[0].thread
    window.state.library.marks.change(thread.key, dismissed_at=thread.updated_at)
    window.state.refresh()
    wait(qtbot, lambda: scope(qtbot, window, "Failed").count == 1)
    click_row(qtbot, window.scopes, scope(qtbot, window, "Failed"))
    wait_for_titles(qtbot, window, ["Logged out"])


def test_a_long_run_of_branches_ends_in_more(qtbot, window, write):
    for hour in range(13):
        write("Task", hour, branch=f"b{hour}")
    click_row(qtbot, window.scopes, scope(qtbot, window, "3 more"))
    assert scope(qtbot, window, "b0").count == 1

    click_row(qtbot, window.scopes, scope(qtbot, window, "shop"))
    qtbot.keyClick(window.scopes, Qt.Key.Key_Left)
    assert not any(row.icon == "branch" for row in window.scopes.rows)
