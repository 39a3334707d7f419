import time
from datetime import date

import pytest
from PySide6.QtCore import Qt

from backscroll.ui.usage.page import UsagePage
from tests.support.histories.codex import Rollout
from tests.support.screen import wait

DAY = 86_400


def spend(home, tokens, when, **options):
    Rollout(home / ".codex", time=when, **options).prompt("Go").tokens(tokens).complete()


@pytest.fixture
def yesterday():
    return time.mktime(date.today().timetuple()) - DAY / 2


@pytest.fixture
def page(qtbot, home, state, yesterday):
    spend(home, 1200, yesterday, branch="fix/cart")
    spend(home, 30, yesterday - 20 * DAY)
    page = UsagePage(state)
    qtbot.addWidget(page)
    page.show()
    wait(qtbot, lambda: page.total.text() == "1,230 tokens in 2 threads · $0.01")
    return page


def test_a_click_on_a_row_asks_for_its_threads(qtbot, state, page):
    page.facet.setCurrentText("By branch")
    table = page.table
    point = table.visualItemRect(table.topLevelItem(0)).center()
    with qtbot.waitSignal(state.query_requested) as asked:
        qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert asked.args == ["branch:=fix/cart"]


def test_a_click_on_a_bar_asks_for_its_day(qtbot, state, page, yesterday):
    def click(number):
        point = page.chart.column(number).center().toPoint()
        qtbot.mouseClick(page.chart, Qt.MouseButton.LeftButton, pos=point)

    with qtbot.assertNotEmitted(state.query_requested):
        click(1)
    with qtbot.waitSignal(state.query_requested) as asked:
        click(0)
    assert asked.args == [f"day:{date.fromtimestamp(yesterday - 20 * DAY)}"]


def test_the_chart_is_read_and_chosen_by_keyboard(qtbot, state, page, yesterday):
    day = date.fromtimestamp(yesterday)
    for _ in range((date.today() - day).days + 1):
        qtbot.keyClick(page.chart, Qt.Key.Key_Left)
    assert page.chart.accessibleDescription() == f"{day}: 1,200 tokens in 1 thread · $0.01"
    with qtbot.waitSignal(state.query_requested) as asked:
        qtbot.keyClick(page.chart, Qt.Key.Key_Return)
    assert asked.args == [f"day:{day}"]


def test_the_totals_follow_the_period_and_new_threads(qtbot, home, page, yesterday):
    page.period.setCurrentText("Last 7 days")
    wait(qtbot, lambda: page.total.text() == "1,200 tokens in 1 thread · $0.01")
    spend(home, 5, yesterday)
    wait(qtbot, lambda: page.total.text().startswith("1,205 tokens in 2 threads"))


def test_an_empty_history_has_nothing_to_click(qtbot, state):
    page = UsagePage(state)
    qtbot.addWidget(page)
    page.show()
    wait(qtbot, lambda: page.total.text().startswith("0 tokens in 0 threads"))
    with qtbot.assertNotEmitted(state.query_requested):
        qtbot.mouseClick(page.chart, Qt.MouseButton.LeftButton)
