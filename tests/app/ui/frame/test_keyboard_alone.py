"""No key leads nowhere, and the focus is never lost."""

import pytest

from backscroll.ui.frame.palette import Palette
from tests.support import screen
from tests.support.screen import press, wait, wait_for_titles, wait_until_open


@pytest.fixture
def failures(qtbot, window, write):
    """Four failed threads, with the focus on the first row."""
    for hour, title in enumerate("DCBA"):
        write(title, hour).prompt("Go on").command("pytest", "1 red", exit_code=1).fail()
    wait_for_titles(qtbot, window, list("ABCD"))
    screen.search(qtbot, window, "is:failed -is:dismissed ")
    wait_for_titles(qtbot, window, list("ABCD"))
    press(qtbot, "Down", "Home")
    wait_until_open(qtbot, window, "A")
    wait(qtbot, lambda: (card := window.thread_pane.failure).snapshot and card.snapshot.message)


@pytest.fixture
def family(qtbot, window, write):
    """The focus is on the row of a thread with two sub-agents."""
    parent = write("Parent", branch="fix/cart")
    wait_until_open(qtbot, window, "Parent")
    for rollout in (parent, parent.spawn().turn("One"), parent.spawn().turn("Two")):
        screen.thread_with_id(qtbot, window.state, rollout.id)
    wait(qtbot, lambda: [row.children for row in window.threads.list.rows] == [2])
    press(qtbot, "Ctrl+2")


def test_the_inspector_takes_the_focus_and_gives_it_back(qtbot, window, failures):
    pane = window.thread_pane
    for way_out in ("Esc", "I", "Return", "Shift+K"):
        press(qtbot, "I")
        assert window.focusWidget().accessibleName() == "Tool log"
        assert not pane.transcript.isVisible()
        press(qtbot, way_out)
        assert (pane.transcript.hasFocus(), pane.failure.inspector.isVisible()) == (True, False)
    assert window.state.complaints == []


def test_the_arrows_go_on_from_where_a_dismissed_row_was(qtbot, window, failures):
    press(qtbot, "Down", "D")
    wait_for_titles(qtbot, window, list("ACD"))
    press(qtbot, "Down")
    assert window.open_thread.title == "C"
    press(qtbot, "Down", "D")
    wait_for_titles(qtbot, window, list("AC"))
    press(qtbot, "Up")
    assert window.open_thread.title == "C"


def test_undo_takes_back_the_latest_mark_also_of_one_thread(qtbot, window, failures):
    def starred():
        return [row.title for row in window.threads.list.rows if row.thread.starred]

    press(qtbot, "Shift+Down", "S")
    wait(qtbot, lambda: starred() == ["A", "B"] and window.organise.bar.undo.isEnabled())
    press(qtbot, "End", "S")
    wait(qtbot, lambda: starred() == ["A", "B", "D"])
    press(qtbot, "Ctrl+Z")
    wait(qtbot, lambda: starred() == ["A", "B"])


def test_a_button_that_goes_leaves_the_focus_to_its_pane(qtbot, window, failures):
    undo = window.organise.bar.undo_button
    press(qtbot, "D")
    wait(qtbot, undo.isVisible)
    undo.setFocus()
    press(qtbot, "Space")
    wait(qtbot, lambda: not window.organise.bar.isVisible())
    assert window.threads.list.hasFocus()


@pytest.mark.parametrize(("query", "wider"), [("branch:none red", "red"), ("zzqq", "")])
def test_down_from_a_search_without_results_leads_to_a_wider_one(
    qtbot, window, failures, query, wider
):
    screen.search(qtbot, window, query)
    wait(qtbot, lambda: window.threads.results.query.text == query)
    wait_for_titles(qtbot, window, [])
    press(qtbot, "Down", "Space")
    assert (window.threads.box.text(), window.threads.box.hasFocus()) == (wider, True)


def test_right_and_left_go_down_and_up_a_tree(qtbot, window, family):
    rows = window.threads.list
    press(qtbot, "Right", "Right", "Down")
    assert rows.current == rows.rows[2]
    press(qtbot, "Left")
    assert (rows.current.title, len(rows.rows)) == ("Parent", 3)
    press(qtbot, "Left")
    assert len(rows.rows) == 1


def test_the_focus_stays_out_of_a_page_that_shows_no_thread(qtbot, window):
    press(qtbot, "Ctrl+K", "Ctrl+3")
    wait(qtbot, window.threads.box.hasFocus)


def test_a_page_behind_another_cannot_take_the_focus(qtbot, window, family):
    press(qtbot, "Ctrl+U")
    in_usage = window.focusWidget()
    window.thread_pane.setFocus()
    wait(qtbot, in_usage.hasFocus)


def test_enter_on_a_scope_goes_on_to_the_list(qtbot, window, family):
    press(qtbot, "Ctrl+1", "Return")
    assert window.threads.list.hasFocus()


def test_a_key_leads_to_the_branch_also_from_a_window_of_its_own(qtbot, window, family):
    press(qtbot, "Ctrl+N")
    screen.activate(qtbot, window.thread_windows.windows[0])
    press(qtbot, "B")
    assert (window.frame.pages.name, window.frame.pages.subject[1]) == ("branch", "fix/cart")
    wait(qtbot, window.isActiveWindow)


def test_a_window_of_its_own_has_back_and_the_palette(qtbot, window, family):
    press(qtbot, "Right", "Down", "Ctrl+N")
    (own,), child = window.thread_windows.windows, window.open_thread
    screen.activate(qtbot, own)
    press(qtbot, "Ctrl+P")
    qtbot.keyClicks(screen.shown_dialog(qtbot, own, Palette).field, "parent\r")
    wait(qtbot, lambda: own.windowTitle() == "Parent")
    screen.activate(qtbot, own)
    press(qtbot, "Alt+Left")
    assert own.thread_pane.shown.key == child.key


def test_rows_show_the_amount_that_they_are_sorted_by(qtbot, window, write):
    write("Unknown", 1), write("Dear").prompt("More").tokens(12_345).complete()
    wait_for_titles(qtbot, window, ["Unknown", "Dear"])
    window.threads.sort_by("tokens")
    rows = window.threads.list
    wait(qtbot, lambda: list(rows.delegate.amounts.values()) == ["12.3k", "unknown"])
    window.threads.sort_by("activity")
    wait(qtbot, lambda: not rows.delegate.amounts)
