import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox

from backscroll.keeping import retention
from backscroll.ui.organise.export_dialog import ExportDialog
from backscroll.ui.organise.prompts import LinePrompt
from backscroll.ui.organise.retention import RetentionBanner
from backscroll.ui.settings.kept_page import KeptPage
from backscroll.ui.window_state import WindowState
from backscroll_scanner.scan.status import ScanStatus
from tests.support.histories import claude
from tests.support.histories.codex import Rollout
from tests.support.keeping import SECRET
from tests.support.screen import thread_with_id, wait


@pytest.fixture
def rollout(home):
    return Rollout(home / ".codex").begin().prompt(f"Use {SECRET}").fail()


@pytest.fixture
def shown(qtbot, rollout, window, state):
    """Gives the thread that the window shows, as it is now."""
    key = thread_with_id(qtbot, state, rollout.id).key
    state.thread_requested.emit(key)
    wait(qtbot, window.organise.star.isEnabled)
    yield lambda: state.threads.get(key)
    assert state.complaints == []


def answer(qtbot, window, action, text):
    action.trigger()
    (prompt,) = (each for each in window.findChildren(LinePrompt) if each.isVisible())
    qtbot.keyClicks(prompt.field, text)
    qtbot.keyClick(prompt.field, Qt.Key.Key_Return)


def confirm_forgetting(parent):
    box = parent.findChild(QMessageBox)
    warning = box.informativeText()
    next(button for button in box.buttons() if button.text() == "Forget").click()
    return warning


def test_a_thread_is_renamed_and_tagged(qtbot, window, shown):
    answer(qtbot, window, window.organise.rename, "<b>Zebra")
    answer(qtbot, window, window.organise.tag, "urgent, cart")
    wait(qtbot, lambda: (shown().title, shown().tags) == ("<b>Zebra", ("urgent", "cart")))


def test_a_starred_thread_is_restored_and_then_forgotten(qtbot, window, rollout, shown):
    actions, whole = window.organise, rollout.path.read_bytes()
    assert not actions.restore.isEnabled()
    actions.star.trigger()
    wait(qtbot, lambda: shown().starred and actions.restore.isEnabled())
    rollout.path.unlink()
    wait(qtbot, lambda: shown() and shown().kept and actions.restore.isEnabled())
    actions.restore.trigger()
    wait(qtbot, lambda: not shown().kept)
    assert rollout.path.read_bytes() == whole
    actions.forget.trigger()
    assert "stays as it is" in confirm_forgetting(window)
    wait(qtbot, actions.keep.isEnabled)


def test_an_export_is_previewed_and_saved(qtbot, window, shown, tmp_path):
    window.organise.export.trigger()
    dialog = window.findChild(ExportDialog)
    wait(qtbot, lambda: "Use [masked]" in dialog.preview.toPlainText())
    assert "Secrets masked: 2" in dialog.note.text()
    dialog.masked.click()
    wait(qtbot, lambda: SECRET in dialog.preview.toPlainText())
    dialog.masked.click()
    dialog.format.setCurrentText("HTML")
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    chooser = dialog.findChild(QFileDialog)
    assert chooser.selectedFiles()[0].endswith("use-masked.html")
    chooser.fileSelected.emit(str(tmp_path / "a.html"))
    wait(qtbot, (tmp_path / "a.html").exists)
    assert "<p>Use [masked]</p>" in (tmp_path / "a.html").read_text()


def test_a_failure_report_is_copied(qtbot, window, shown):
    window.organise.export.trigger()
    dialog = window.findChild(ExportDialog)
    dialog.content.setCurrentText("Failure report")
    dialog.copy()
    wait(qtbot, lambda: "## Last prompt" in QGuiApplication.clipboard().text())


@pytest.mark.parametrize("accepted", [True, False])
def test_deleting_agents_are_named_once(qtbot, home, window, state, accepted):
    claude.write(home)
    banner = window.findChild(RetentionBanner)
    wait(qtbot, lambda: "delete 3 of your threads after 30 days." in banner.message.text())
    assert banner.isVisible()
    (banner.keep_button if accepted else banner.decline_button).click()
    assert not banner.isVisible()
    wait(qtbot, lambda: retention.already_told() == {"claude"})
    wait(qtbot, lambda: len(state.library.keeper.store.keys_with_copies()) == 4 * accepted)


def test_the_warning_does_not_wait_for_a_slow_host(qtbot, home, state):
    claude.write(home)
    thread_with_id(qtbot, state, "cart")
    slow = WindowState(state.library)
    slow.threads, slow.status = state.threads, ScanStatus(busy=True)
    qtbot.addWidget(banner := RetentionBanner(slow))
    wait(qtbot, lambda: "will delete" in banner.message.text())


def test_the_settings_page_keeps_an_agent_shows_the_space_and_forgets(qtbot, rollout, state):
    thread_with_id(qtbot, state, rollout.id)
    page = KeptPage(state)
    qtbot.addWidget(page)
    page.show()
    page.agents["codex"].click()
    wait(qtbot, lambda: page.space.text().startswith("1 copy takes"))
    rollout.path.unlink()
    wait(qtbot, lambda: page.copies.topLevelItem(0).text(2) == "Gone")
    page.copies.selectAll()
    page.forget_button.click()
    assert "will be lost" in confirm_forgetting(page)
    wait(qtbot, lambda: page.space.text() == "No copies are kept." and not state.threads)
