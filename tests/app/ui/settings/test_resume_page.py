from PySide6.QtCore import Qt

from backscroll.storage import settings
from backscroll.storage.settings import ResumeSettings
from backscroll.ui.settings.resume_page import ResumePage
from tests.support.histories.codex import Rollout
from tests.support.screen import thread_with_id, wait


def test_choices_are_saved_shown_again_and_can_be_taken_back(qtbot, state, home):
    thread_with_id(qtbot, state, Rollout(home / ".codex").turn("Fix the cart.").id)
    page = ResumePage(state)
    qtbot.addWidget(page)
    qtbot.keyClicks(page.terminal, "foot --title Agent")
    qtbot.keyClick(page.terminal, Qt.Key.Key_Return)
    page.tmux.click()
    page.ways["codex"].setCurrentText("In a terminal")
    chosen = ResumeSettings("foot --title Agent", True, {"codex": "terminal"})
    wait(qtbot, lambda: state.library.settings.resume == chosen)

    again = ResumePage(state)
    qtbot.addWidget(again)
    assert again.terminal.currentText() == chosen.terminal
    assert again.ways["codex"].currentText() == "In a terminal"
    again.ways["codex"].setCurrentText("Ask")
    wait(qtbot, lambda: settings.load().resume.ways == {})
