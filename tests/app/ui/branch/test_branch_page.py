import pytest

from tests.support.screen import (
    click,
    click_row,
    scope,
    search,
    thread_with_id,
    wait,
    wait_until_open,
)
from tests.support.shop import ROUNDING, Shop


@pytest.fixture
def made(qtbot, home, window):
    shop = Shop(home)
    shop.git("switch", "-qc", "fix/cents")
    rollouts = [
        shop.write(shop.thread("Round once", branch="fix/cents"), "cart.py", ROUNDING),
        shop.thread("Check it", hour=1, branch="fix/cents"),
        shop.thread("Something else", hour=2),
    ]
    for rollout in rollouts:
        thread_with_id(qtbot, window.state, rollout.reply("Done.").complete().id)
    return shop.commit("Round the total", hour=1)


def open_page(qtbot, window):
    click_row(qtbot, window.scopes, scope(qtbot, window, "fix/cents"))
    page = window.frame.pages.page
    wait(qtbot, lambda: page.story and page.story.files)
    return page


def test_a_branch_opens_its_story_and_a_commit_leads_to_its_thread(qtbot, window, made):
    page = open_page(qtbot, window)
    titles = [row.title for row in page.list.rows]
    assert titles == ["Round once", "Check it", "Round the total", "cart.py"]
    assert "Checked out" in page.facts.text()
    click_row(qtbot, page.list, page.list.row_with(made))
    wait_until_open(qtbot, window, "Round once")
    assert window.frame.pages.name == "thread"
    window.frame.history.back.trigger()
    assert window.frame.pages.page is page
    click_row(qtbot, window.scopes, scope(qtbot, window, "All threads"))
    assert window.frame.pages.name == "thread"


def test_resume_goes_on_where_the_work_stopped(qtbot, window, made, monkeypatch):
    pane, resumed = window.thread_pane, []
    monkeypatch.setattr(pane.resume, "resume", lambda: resumed.append(pane.shown.title))
    click(qtbot, open_page(qtbot, window).resume)
    assert resumed == ["Check it"]


def test_a_pasted_hash_opens_its_thread_and_bad_input_is_named(qtbot, window, made):
    search(qtbot, window, made)
    wait_until_open(qtbot, window, "Round once")
    assert window.threads.list.rows[0].snippet == "It wrote 3 of 3 added lines."
    with qtbot.waitSignal(window.state.told, timeout=60_000) as told:
        search(qtbot, window, "cart.py:9")
    assert "has 3 lines" in told.args[0]
