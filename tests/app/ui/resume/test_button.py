import html
import os
import shutil
import subprocess

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QRadioButton

from backscroll.storage import settings
from backscroll.ui.search.box import SearchBox
from tests.support.histories.codex import Rollout
from tests.support.programs import install
from tests.support.real_codex import git, make_repository
from tests.support.resuming import Terminal


@pytest.fixture
def programs(stand_in):
    return stand_in("codex", 'echo "$PWD|$CODEX_HOME|$*"').parent


@pytest.fixture
def shop(home):
    return make_repository(home / "shop")


@pytest.fixture
def ran(programs, desk):
    """Wait for a terminal, and give the folder, home and arguments that Codex gets in it."""
    opened = desk.use_noting_terminal(programs)
    desk.configure("resume", "ways", "codex", to="terminal")
    return lambda: subprocess.check_output([opened()], text=True).strip().split("|")


def select(desk, home, **options):
    return desk.select(Rollout(home / ".codex", **options).turn("Fix the cart.").id)


def test_a_real_thread_is_found_by_branch_and_resumed_by_the_buttons_command(
    real_codex, desk, home, qtbot
):
    thread = desk.select(real_codex.start_thread("Why is the total wrong?", "It rounds twice."))
    select(desk, home, branch="main")
    qtbot.keyClicks(desk.window.findChild(SearchBox), "branch:fix/cart")
    desk.wait(lambda: desk.shown and desk.shown.key == thread.key)
    opened = desk.use_noting_terminal(real_codex.bin)
    desk.resume()
    desk.answer("In a terminal")
    desk.answer("Resume")
    with Terminal([opened()], cwd="/") as terminal:
        terminal.expect("It rounds twice.")


def test_the_way_is_asked_once_and_remembered(ran, desk, home, shop):
    desk.configure("resume", "ways", "codex", to=None)
    thread = select(desk, home, cwd=shop)
    desk.resume()
    assert len(desk.dialog().findChildren(QRadioButton)) == 3
    assert sum("The turn lands in" in text for text in desk.dialog_texts()) == 3
    desk.answer("In a terminal")
    desk.answer("Resume")
    assert ran() == [str(shop), str(home / ".codex"), f"resume {thread.id}"]
    desk.wait(lambda: desk.state.library.settings.resume.ways == {"codex": "terminal"})
    desk.resume()
    assert ran()[2] == f"resume {thread.id}"


def test_cancelling_starts_and_remembers_nothing(programs, desk, home, shop):
    select(desk, home, cwd=shop)
    desk.resume()
    desk.answer("Cancel")
    desk.wait_for_rest()
    assert (settings.load().resume.ways, desk.panel.isVisible()) == ({}, False)


def test_a_double_click_opens_one_terminal(ran, desk, home, shop):
    select(desk, home, cwd=shop)
    desk.resume()
    desk.click(desk.button.main)
    assert ran()[0] == str(shop)


def test_ctrl_enter_resumes_from_the_search_box(ran, desk, home, shop, qtbot):
    select(desk, home, cwd=shop)
    control = Qt.KeyboardModifier.ControlModifier
    qtbot.keyClick(desk.window.findChild(SearchBox), Qt.Key.Key_Return, control)
    assert ran()[0] == str(shop)


def test_fork_runs_the_agents_fork(ran, desk, home, shop):
    thread = select(desk, home, cwd=shop)
    desk.choose("Fork")
    assert ran()[2] == f"fork {thread.id}"


def test_another_terminal_is_one_choice_away(programs, home, shop, request):
    install(programs, "foot", 'sh "$1" >"$HOME/draft"; mv "$HOME/draft" "$HOME/in foot"')
    desk = request.getfixturevalue("desk")
    thread = select(desk, home, cwd=shop)
    menu = desk.entry("In another terminal").menu()
    desk.wait(menu.actions)
    next(entry for entry in menu.actions() if entry.text() == "foot").trigger()
    desk.wait((home / "in foot").exists)
    assert thread.id in (home / "in foot").read_text()


def test_the_tooltip_and_the_clipboard_hold_the_exact_command(ran, desk, home):
    folder = home / "<b>it's & $HOME"
    folder.mkdir()
    select(desk, home, cwd=folder)
    desk.choose("Copy command")
    desk.wait_for_rest()
    line = QApplication.clipboard().text()
    assert html.escape(line) in desk.button.main.toolTip()
    assert subprocess.check_output(["sh", "-c", line], text=True).startswith(f"{folder}|")


def test_another_branch_is_shown_beside_the_threads_and_left_alone(ran, desk, home, shop):
    select(desk, home, cwd=shop, branch="fix/cart")
    desk.resume()
    assert desk.dialog_texts()[-4:] == ["Then", "fix/cart", "Now", "main"]
    desk.answer("Resume anyway")
    assert ran()[0] == str(shop)
    assert git(shop, "branch", "--show-current") == "main"


def test_a_lost_worktree_is_recreated_only_when_asked(ran, desk, home, shop):
    worktree = home / "cart"
    git(shop, "worktree", "add", "-b", "fix/cart", worktree)
    select(desk, home, cwd=worktree, branch="fix/cart")
    shutil.rmtree(worktree)
    desk.resume()
    assert "Missing" in desk.dialog_texts()
    assert not worktree.exists()
    desk.answer("Recreate the worktree")
    assert ran()[0] == str(worktree)


def test_another_folder_can_stand_in_for_a_lost_one(ran, desk, home, shop):
    select(desk, home, cwd=home / "gone")
    desk.resume()
    desk.answer("Choose a folder")
    chooser = desk.dialog()
    assert isinstance(chooser, QFileDialog)
    chooser.findChild(QLineEdit).setText(str(shop))
    chooser.accept()
    assert ran()[0] == str(shop)


def test_a_missing_program_is_named_and_can_be_tried_again(ran, programs, desk, home, shop):
    (programs / "codex").rename(programs / "later")
    select(desk, home, cwd=shop)
    desk.resume()
    assert "The program codex was not found on this machine." in desk.dialog_texts()
    (programs / "later").rename(programs / "codex")
    desk.answer("Retry")
    assert ran()[0] == str(shop)


def test_a_terminal_that_fails_is_reported_and_frees_the_button(ran, programs, desk, home, shop):
    install(programs, "noting", "echo cannot open display >&2; exit 1")
    select(desk, home, cwd=shop)
    desk.resume()
    desk.wait_for_rest()
    assert "cannot open display" in desk.state.complaints.pop()


def test_without_a_thread_there_is_nothing_to_click(desk):
    assert not desk.button.main.isEnabled()
    assert not any(desk.entry(text).isEnabled() for text in ("Resume", "Fork", "Copy command"))


def test_a_kept_copy_is_restored_on_request_and_then_resumed(ran, desk, home, shop):
    thread = select(desk, home, cwd=shop)
    desk.state.library.keeper.keep(thread)
    os.unlink(thread.file)
    desk.wait(lambda: desk.shown and desk.shown.kept)
    desk.resume()
    desk.answer("Restore")
    assert ran()[2] == f"resume {thread.id}"
    assert os.path.exists(thread.file)
