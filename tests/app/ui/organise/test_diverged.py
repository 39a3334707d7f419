from backscroll.ui.settings.kept_page import KeptPage
from backscroll.ui.thread_pane.notices import Notices
from tests.support.histories.codex import Rollout
from tests.support.screen import thread_with_id, wait


def test_a_diverged_original_is_told_of_until_the_copy_is_put_back(qtbot, home, request):
    rollout = Rollout(home / ".codex").turn("Fix the cart")
    start = rollout.path.read_bytes()
    whole = rollout.turn("And the tax").path.read_bytes()
    state = request.getfixturevalue("state")
    thread = thread_with_id(qtbot, state, rollout.id)
    state.library.keeper.keep(thread)
    page, notices = KeptPage(state), Notices(state)
    qtbot.addWidget(page)
    qtbot.addWidget(notices)
    page.show()
    notices.set_thread(thread)
    rollout.path.write_bytes(start)
    wait(qtbot, lambda: "Both versions are kept" in notices.label.text())
    wait(qtbot, page.put_back_button.isEnabled)
    assert page.copies.topLevelItem(0).text(2) == "Diverged"
    page.put_back_button.click()
    wait(qtbot, lambda: notices.isHidden() and page.choice.isHidden())
    assert rollout.path.read_bytes() == whole
