import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from backscroll.ui.frame.palette import Palette
from backscroll.ui.widgets import controls
from tests.support import screen
from tests.support.screen import press, wait, wait_for_titles, wait_until_open, wait_until_read


@pytest.fixture
def three(qtbot, window, write):
    """The newest is open, and longer than the window."""
    long = write("Long talk", 2)
    for turn in range(40):
        long.turn(f"Question {turn}.", f"Answer {turn}.")
    wait_until_open(qtbot, window, "Long talk")  # the first thread found opens, and stays open
    write("Tax rules"), write("Cart total", 1)
    wait_for_titles(qtbot, window, ["Long talk", "Cart total", "Tax rules"])
    wait_until_read(qtbot, window.thread_pane, "Answer 39.")


def scroll_up(qtbot, window):
    press(qtbot, "Ctrl+3", "Home", "PgDown")
    wait_until_read(qtbot, window.thread_pane, "Question 6.")
    return list(window.thread_pane.transcript.scroller.visible())


def test_back_and_forward_restore_the_search_the_page_and_the_place(qtbot, window, three):
    history, pages, box = window.frame.history, window.frame.pages, window.threads.box
    assert not history.back.isEnabled()
    place = scroll_up(qtbot, window)
    screen.search(qtbot, window, "done")
    last = window.threads.list.rows[-1].title
    press(qtbot, "Down", "Down", "Down", "Ctrl+U")
    assert (pages.name, window.open_thread.title) == ("usage", last)

    press(qtbot, "Alt+Left")
    assert (pages.name, box.text(), window.open_thread.title) == ("thread", "done", last)
    press(qtbot, "Alt+Left", "Alt+Left")
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.BackButton, pos=QPoint(400, 300))
    assert (box.text(), history.back.isEnabled()) == ("", False)
    wait_until_read(qtbot, window.thread_pane, "Question 6.")
    assert list(window.thread_pane.transcript.scroller.visible()) == place

    for _ in range(3):
        QTest.mouseClick(window.windowHandle(), Qt.MouseButton.ForwardButton, pos=QPoint(900, 300))
    wait(qtbot, lambda: window.threads.results.query.words and window.threads.results.complete)
    assert window.threads.list.current.title == window.open_thread.title == last
    press(qtbot, "Alt+Right")
    assert (pages.name, history.forward.isEnabled()) == ("usage", False)


def test_a_thread_reopens_where_it_was_left_also_in_its_own_window(qtbot, window, three):
    place = scroll_up(qtbot, window)
    press(qtbot, "]")
    wait_until_read(qtbot, window.thread_pane, "Cart total")
    press(qtbot, "[")
    wait_until_read(qtbot, window.thread_pane, "Question 6.")
    assert list(window.thread_pane.transcript.scroller.visible()) == place

    press(qtbot, "Ctrl+N")
    (own,) = window.thread_windows.windows
    wait_until_read(qtbot, own.thread_pane, "Question 6.")
    window.threads.list.step(1)
    screen.activate(qtbot, own)
    press(qtbot, "Ctrl+D")
    wait(qtbot, lambda: own.thread_pane.shown.starred)
    assert (own.windowTitle(), window.open_thread.starred) == ("Long talk", False)
    window.close()
    wait(qtbot, lambda: not window.thread_windows.windows)


def test_a_sub_agent_opens_from_its_call_and_leads_back_to_it(qtbot, window, write):
    parent = write("Parent").prompt("Share it out")
    child = parent.spawn().turn("Count the callers")
    parent.call("spawn_agent", {"message": "Count"}).output(json.dumps({"agent_id": child.id}))
    parent.reply("It is counting.").complete()
    for turn in range(30):
        parent.turn(f"Question {turn}.")
    screen.thread_with_id(qtbot, window.state, parent.id)
    child_key = screen.thread_with_id(qtbot, window.state, child.id).key
    window.state.thread_requested.emit(child_key)
    press(qtbot, "Ctrl+3", "U")
    wait_until_open(qtbot, window, "Parent")
    wait_until_read(qtbot, window.thread_pane, "Open the sub-agent")
    wait(qtbot, lambda: window.thread_pane.transcript.current)
    press(qtbot, "Return")
    assert window.threads.list.current.key == window.open_thread.key == child_key


def test_the_palette_has_every_action_with_its_key_and_runs_one(qtbot, window, three):
    press(qtbot, "Ctrl+Shift+P")
    palette = screen.shown_dialog(qtbot, window, Palette)
    listed = {entry.action: entry.shortcut for entry in palette.list.rows}
    for action in window.findChildren(QAction):
        if action.shortcuts() and action.isVisible():
            assert listed[action] == controls.keys_of(action)
    qtbot.keyClicks(palette.field, "sort t")
    assert "Title" in [entry.name for entry in palette.list.rows]
    qtbot.keyClicks(palette.field, "itle\r")
    wait_for_titles(qtbot, window, ["Cart total", "Long talk", "Tax rules"])
