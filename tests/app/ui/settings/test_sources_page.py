"""Remote sources in the real window."""

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from backscroll.library import sources
from backscroll.storage import settings
from backscroll.ui.settings.sources_page import SourcesPage
from tests.support.histories.codex import Rollout
from tests.support.remote import remote  # noqa: F401
from tests.support.resuming import is_gone
from tests.support.screen import thread_with_id, wait
from tests.support.sshd import sshd  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def page(qtbot, state):
    page = SourcesPage(state)
    qtbot.addWidget(page)
    page.show()
    wait(qtbot, page.table.topLevelItemCount)
    return page


def states(page):
    return [page.table.topLevelItem(row).text(1) for row in range(page.table.topLevelItemCount())]


def opened_by(qtbot, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    return button.window().findChild(QDialog)


def test_a_host_is_picked_from_the_ssh_config_and_removed(qtbot, sshd, home, state, page):
    rollout = Rollout(sshd.home / ".codex").turn("Hello")
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("Host box\n")
    assert not page.remove.isEnabled()
    dialog = opened_by(qtbot, page.add_host)
    wait(qtbot, dialog.add.isEnabled)
    qtbot.mouseClick(dialog.add, Qt.MouseButton.LeftButton)
    assert thread_with_id(qtbot, state, rollout.id).host == "box"
    wait(qtbot, lambda: states(page) == ["Online", "Online"])
    assert "Codex" in page.detail.text()

    qtbot.mouseClick(page.remove, Qt.MouseButton.LeftButton)
    wait(qtbot, lambda: states(page) == ["Online"] and not state.threads)
    assert settings.load().sources == ()
    assert rollout.path.exists()


def test_a_folder_that_cannot_be_added_says_why_and_can_be_mended(qtbot, tmp_path, state, page):
    dialog = opened_by(qtbot, page.add_folder)
    dialog.folder.setText(str(tmp_path / "<b>copy"))
    dialog.host.setEditText("gpu")
    qtbot.keyClick(dialog.folder, Qt.Key.Key_Return)
    wait(qtbot, dialog.trouble.isVisible)
    assert "<b>copy was not added: no such file" in dialog.trouble.text()
    rollout = Rollout(tmp_path / "<b>copy/.codex").turn("Hello")
    qtbot.keyClick(dialog.folder, Qt.Key.Key_Return)
    assert thread_with_id(qtbot, state, rollout.id).host == "gpu"


def test_a_branch_change_on_the_host_reaches_the_window(qtbot, remote, state, window):
    rollout = remote.rollout(branch="main")
    sources.add(remote.address)
    state.reload_settings()
    key = thread_with_id(qtbot, state, rollout.id).key
    rollout.set_branch("fix/cart")
    rows = window.threads.list.model()
    wait(qtbot, lambda: rows.rowCount() and "fix/cart, box" in rows.index(0).data())
    assert list(state.threads) == [key]


@pytest.mark.parametrize("fate", ["pause", "drop_connections"])
def test_the_window_goes_on_without_a_host_and_finds_it_again(
    qtbot, remote, home, state, page, fate
):
    rollout = remote.rollout()
    sources.add(remote.address)
    state.reload_settings()
    key = thread_with_id(qtbot, state, rollout.id).key
    getattr(remote.sshd, fate)()
    thread_with_id(qtbot, state, Rollout(home / ".codex").turn("Here").id)
    if fate == "pause":
        wait(qtbot, lambda: state.threads[key].offline and states(page)[1] == "Offline")
        remote.sshd.resume()
    elif remote.mount_point:
        wait(qtbot, lambda: state.threads[key].offline)
        remote.mount()
    rollout.turn("Back again")
    wait(qtbot, lambda: state.threads[key].prompts == 2 and states(page)[1] == "Online")
    assert len(state.threads) == 2
    assert state.complaints == []


def test_quitting_does_not_wait_for_a_hung_host(qtbot, remote, state, window):
    rollout = remote.rollout()
    sources.add(remote.address)
    state.reload_settings()
    thread_with_id(qtbot, state, rollout.id)
    workers = [each for each in psutil.Process().children() if "scan.worker" in str(each.cmdline())]
    family = [*workers, *(ssh for worker in workers for ssh in worker.children())]
    remote.sshd.pause()
    state.library.nudge()
    assert window.close()
    state.library.close()
    assert workers
    wait(qtbot, lambda: all(map(is_gone, family)))
