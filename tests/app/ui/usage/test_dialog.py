import time
from datetime import date

import pytest
from PySide6.QtCore import Qt

from backscroll.ui.usage.dialog import UsageDialog
from tests.support.histories.codex import Rollout
from tests.support.screen import wait

DAY = 86_400


def spend(home, tokens, when, **options):
    Rollout(home / ".codex", time=when, **options).prompt("Go").tokens(tokens).complete()


@pytest.fixture
def yesterday():
    return time.mktime(date.today().timetuple()) - DAY / 2


@pytest.fixture
def dialog(qtbot, home, state, yesterday):
    spend(home, 1200, yesterday, branch="fix/cart")
    spend(home, 30, yesterday - 20 * DAY)
    dialog = UsageDialog(state)
    qtbot.addWidget(dialog)
    dialog.show()
    wait(qtbot, lambda: dialog.total.text() == "1,230 tokens in 2 threads")
    return dialog


def test_a_click_on_a_row_asks_for_its_threads(qtbot, state, dialog):
    dialog.facet.setCurrentText("By branch")
    table = dialog.table
    point = table.visualItemRect(table.topLevelItem(0)).center()
    with qtbot.waitSignal(state.query_requested) as asked:
        qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert asked.args == ["branch:=fix/cart"]
    assert not dialog.isVisible()


def test_a_click_on_a_bar_asks_for_its_day(qtbot, state, dialog, yesterday):
    def click(number):
        point = dialog.chart.column(number).center().toPoint()
        qtbot.mouseClick(dialog.chart, Qt.MouseButton.LeftButton, pos=point)

    with qtbot.assertNotEmitted(state.query_requested):
        click(1)
    with qtbot.waitSignal(state.query_requested) as asked:
        click(0)
    assert asked.args == [f"day:{date.fromtimestamp(yesterday - 20 * DAY)}"]


def test_the_chart_is_read_and_chosen_by_keyboard(qtbot, state, dialog, yesterday):
    day = date.fromtimestamp(yesterday)
    for _ in range((date.today() - day).days + 1):
        qtbot.keyClick(dialog.chart, Qt.Key.Key_Left)
    assert dialog.chart.accessibleDescription() == f"{day}: 1,200 tokens in 1 thread"
    with qtbot.waitSignal(state.query_requested) as asked:
        qtbot.keyClick(dialog.chart, Qt.Key.Key_Return)
    assert asked.args == [f"day:{day}"]


def test_the_totals_follow_the_period_and_new_threads(qtbot, home, dialog, yesterday):
    dialog.period.setCurrentText("Last 7 days")
    wait(qtbot, lambda: dialog.total.text() == "1,200 tokens in 1 thread")
    spend(home, 5, yesterday)
    wait(qtbot, lambda: dialog.total.text() == "1,205 tokens in 2 threads")


def test_an_empty_history_has_nothing_to_click(qtbot, state):
    dialog = UsageDialog(state)
    qtbot.addWidget(dialog)
    dialog.show()
    wait(qtbot, lambda: dialog.total.text() == "0 tokens in 0 threads")
    with qtbot.assertNotEmitted(state.query_requested):
        qtbot.mouseClick(dialog.chart, Qt.MouseButton.LeftButton)
