import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from backscroll.ui import background, layout
from backscroll_scanner.index.search import Searcher
from tests.support import screen
from tests.support.screen import search, titles, wait, wait_for_titles, wait_until_open

ALL = ["Tidy the docs", "Speed up search", "Round the total"]


@pytest.fixture
def rollouts(qtbot, window, write):
    window.threads.order_bar.newest.click()
    written = [
        write("Round the total", 0, branch="fix/cart"),
        write("Speed up search", 1, branch="feat/search").turn("Is the cart slow?", "No cart is."),
        write("Tidy the docs", 2, branch="fix/cart-docs"),
    ]
    wait_for_titles(qtbot, window, ALL)
    return written


@pytest.fixture
def box(window, rollouts):
    return window.threads.box


def offers(window):
    return [button.text() for button in window.threads.note.buttons if button.isVisible()]


def test_matches_of_title_or_branch_come_first(qtbot, window, rollouts):
    search(qtbot, window, "cart")
    assert titles(window) == ["Tidy the docs", "Round the total", "Speed up search"]
    assert window.status.count.text() == "3 threads"


def test_a_filter_keeps_the_thread_open_only_if_the_user_chose_it(qtbot, window, rollouts):
    search(qtbot, window, "round")
    search(qtbot, window, "branch:fix")
    assert window.open_thread.title == "Tidy the docs"
    window.threads.list.step(1)
    search(qtbot, window, "project:shop")
    assert window.open_thread.title == "Round the total"


def test_choosing_a_result_opens_it_at_its_hit(qtbot, window, rollouts):
    search(qtbot, window, "cart")
    view = window.threads.list
    with qtbot.waitSignal(window.threads.opened) as opened:
        screen.click_row(qtbot, view, view.rows[2])
    hit, words = opened.args
    events = window.state.library.events(hit.thread)
    assert events[hit.position].text == hit.snippet == "Is the cart slow?"
    assert [word.text for word in words] == ["cart"]
    wait(qtbot, lambda: view.delegate.hit_counts.get(hit.thread.key) == 2)


def test_results_follow_appends_and_only_changed_threads_are_read_again(
    qtbot, window, rollouts, monkeypatch
):
    search(qtbot, window, "zebra")
    assert window.threads.empty.heading.text() == "Nothing matches “zebra”"
    background.finish(30)  # the searches for the word's beginnings
    searched, real = set(), Searcher.search

    def spy(searcher, threads, *rest):
        searched.update(thread.title for thread in threads)
        return real(searcher, threads, *rest)

    monkeypatch.setattr(Searcher, "search", spy)
    rollouts[0].turn("Add a zebra")
    wait_for_titles(qtbot, window, ["Round the total"])
    wait_until_open(qtbot, window, "Round the total")
    assert searched == {"Round the total"}


def test_results_stream_in_and_a_keystroke_cancels_the_search(qtbot, window, box, monkeypatch):
    stopped, real = threading.Event(), Searcher.search

    def endless(searcher, threads, words, cancelled):
        yield next(real(searcher, threads, words))
        while not cancelled():
            stopped.wait(0.01)
        stopped.set()

    monkeypatch.setattr(Searcher, "search", endless)
    box.setText("cart")
    wait(qtbot, lambda: titles(window) == ["Tidy the docs"])
    assert window.status.count.text() == "1 of 3 threads · Searching…"

    qtbot.keyClick(box, Qt.Key.Key_Escape)
    wait(qtbot, stopped.is_set)
    wait_for_titles(qtbot, window, ALL)


def test_the_list_says_what_is_hidden_and_a_click_shows_it(qtbot, window, rollouts):
    rollouts[2].archive()
    wait_for_titles(qtbot, window, ALL[1:])
    wait(qtbot, lambda: len(window.state.threads) == 3)
    search(qtbot, window, "cart branch:fix/")
    assert offers(window) == ["1 more in archived", "1 more on other branches"]

    window.threads.note.buttons[1].click()
    wait_for_titles(qtbot, window, ["Round the total", "Speed up search"])
    window.threads.note.buttons[0].click()
    wait_for_titles(qtbot, window, ["Tidy the docs"])


def test_a_search_shows_a_sub_agent_that_matches(qtbot, window, rollouts):
    rollouts[0].spawn().turn("Count the zebras")
    search(qtbot, window, "zebra")
    wait_for_titles(qtbot, window, ["Count the zebras"])


def test_a_filter_offers_real_values_and_tab_takes_the_first(qtbot, window, box):
    qtbot.keyClicks(box, "branch:fix")
    model = box.popup.model()
    offered = [model.index(row, 0).data() for row in range(model.rowCount())]
    assert offered == ["branch:=fix/cart-docs", "branch:=fix/cart"]
    qtbot.keyClick(box, Qt.Key.Key_Tab)
    assert box.text() == "branch:=fix/cart-docs "
    assert not box.popup.isVisible()
    wait_for_titles(qtbot, window, ["Tidy the docs"])


def test_a_click_takes_a_suggestion(qtbot, box):
    qtbot.keyClicks(box, "branch:feat")
    first = box.popup.visualRect(box.popup.model().index(0, 0)).center()
    qtbot.mouseClick(box.popup.viewport(), Qt.MouseButton.LeftButton, pos=first)
    assert box.text() == "branch:=feat/search "
    assert box.hasFocus()


def test_suggestions_leave_the_rest_of_the_window_within_reach(qtbot, window, box):
    qtbot.keyClicks(box, "branch:fix")
    assert box.popup.isVisible()
    assert QApplication.activePopupWidget() is None
    window.thread_pane.setFocus()
    assert not box.popup.isVisible()


def test_arrows_and_enter_choose_a_suggestion(qtbot, box):
    qtbot.keyClicks(box, "-branch:fix")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(box, key)
    assert box.text() == "-branch:=fix/cart "


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("fea", "branch:=feat/search "),
        ("🦓🦓 bra", "🦓🦓 branch:"),
        ("is:fai", "is:failed "),
        ("agent:", "agent:codex "),
        ("project:s", "project:=shop "),
        ("zebra", "zebra"),
    ],
)
def test_tab_completes_the_word_at_the_cursor(qtbot, box, typed, completed):
    box.setText(typed)
    qtbot.keyClick(box, Qt.Key.Key_Tab)
    assert box.text() == completed


def test_down_enters_the_list(qtbot, window, box):
    qtbot.keyClick(box, Qt.Key.Key_Down)
    assert window.focusWidget() is window.threads.list


def test_a_typo_finds_a_marked_close_match_and_newest_is_one_click_away(qtbot, window, rollouts):
    bar = window.threads.order_bar
    assert not bar.isVisible()
    search(qtbot, window, "solw")
    assert titles(window) == []

    screen.click(qtbot, bar.best)
    wait_for_titles(qtbot, window, ["Speed up search"])
    assert "close match" in window.threads.list.rows[0].text
    assert bar.note.text() == "Read “solw” as “slow”"

    screen.click(qtbot, bar.newest)
    wait_for_titles(qtbot, window, [])
    window.close()
    background.finish(30)
    assert not layout.load().best_match
