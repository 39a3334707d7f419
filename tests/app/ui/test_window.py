import inspect
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog

from backscroll.library.library import Library
from backscroll.storage import folders, settings
from backscroll.text import moment
from backscroll.ui import background, layout, theme
from backscroll.ui.help import KeysDialog
from backscroll.ui.settings.dialog import PAGES, SettingsDialog
from backscroll.ui.window import MainWindow
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.source import Access, Source, SourceState
from tests.support import screen
from tests.support.screen import wait, wait_for_titles, wait_until_open

CONTROL = Qt.KeyboardModifier.ControlModifier


def close(window):
    window.close()
    background.finish(30)


def choose(window, text):
    next(action for action in window.findChildren(QAction) if action.text() == text).trigger()


def test_it_opens_on_the_newest_thread_with_the_search_box_focused(qtbot, state, write):
    for rollout in (write("Older"), write("Newer", 1)):
        screen.thread_with_id(qtbot, state, rollout.id)
    qtbot.addWidget(window := MainWindow(state))
    wait_until_open(qtbot, window, "Newer")
    assert window.focusWidget() is window.threads.box


def test_it_remembers_sizes_order_scope_and_selection(qtbot, window, write):
    write("Beta", 1), write("Alpha"), write("Other", 2, branch="other")
    screen.search(qtbot, window, "branch:=main done")
    choose(window, "Title")
    wait_for_titles(qtbot, window, ["Alpha", "Beta"])
    window.threads.list.step(1)
    window.frame.toggle_scopes.trigger()
    close(window)

    qtbot.addWidget(again := MainWindow(window.state))
    again.show()
    wait_for_titles(qtbot, again, ["Alpha", "Beta"])
    assert again.threads.box.selectedText() == "branch:=main "
    assert again.open_thread.title == "Beta"
    assert not again.scopes.isVisible()


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 99}', "newer Backscroll"), ("{oops", "damaged")]
)
def test_a_layout_that_cannot_be_read_is_named_and_left_alone(qtbot, state, content, cause):
    layout.save(layout.Layout())
    path = folders.data_folder() / "window.json"
    path.write_text(content)
    qtbot.addWidget(window := MainWindow(state))
    assert cause in window.complaint.message.text()
    close(window)
    assert path.read_text() == content


def test_the_window_is_gone_before_it_waits_for_children(qtbot, window, monkeypatch):
    visible = []
    monkeypatch.setattr(window.thread_pane, "shut_down", lambda: visible.append(window.isVisible()))
    with qtbot.waitSignal(window.closed):
        window.close()
    assert visible == [False]


def test_a_mistake_in_the_settings_is_told_once(qtbot, window, write):
    folders.settings_file().parent.mkdir(parents=True, exist_ok=True)
    folders.settings_file().write_text("[window]\ntheme = 3\n")
    qtbot.keyClick(window, Qt.Key.Key_F5)
    wait(qtbot, window.complaint.isVisible)
    assert "window.theme" in window.complaint.message.text()
    write("Still listed")
    wait_for_titles(qtbot, window, ["Still listed"])
    assert len(window.state.complaints) == 1


def test_keys_move_between_threads_but_are_letters_in_the_search_box(qtbot, window, write):
    write("Older"), write("Newer", 1)
    wait_for_titles(qtbot, window, ["Newer", "Older"])
    qtbot.keyClick(window, Qt.Key.Key_2, CONTROL)
    qtbot.keyClick(window.focusWidget(), "]")
    assert window.open_thread.title == "Older"
    qtbot.keyClick(window.focusWidget(), "[")
    assert window.open_thread.title == "Newer"
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_K, CONTROL)
    qtbot.keyClicks(window.focusWidget(), "]s?/e")
    assert window.threads.box.text() == "]s?/e"


def test_no_key_has_two_meanings_and_help_lists_them(window):
    actions = window.findChildren(QAction)
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert [key for key in keys if keys.count(key) > 1] == []
    choose(window, "Keys and search…")
    listed = window.findChild(KeysDialog).keys.toPlainText()
    assert "Ctrl+K" in listed
    assert "Rename" in listed


def test_a_menu_entry_opens_its_dialog(window):
    choose(window, "About Backscroll")
    assert window.findChild(QDialog).windowTitle() == "About Backscroll"


def test_the_status_bar_shows_progress_and_offline_hosts(window):
    state, status = window.state, window.status
    state.status_changed.emit(ScanStatus(3_000_000_000, 12_000_000_000, busy=True))
    assert status.indexing.text() == "3,000 of 12,000 MB searchable"
    assert status.progress.value() == 25
    state.status_changed.emit(ScanStatus(50, 100, busy=True))
    assert not status.progress.isVisible()

    state.sources = [SourceState(Source("/srv", Access.SFTP, "gpu"), "timed out", 1e9)]
    state.sources_changed.emit()
    assert status.offline.text() == f"gpu is offline, last seen {moment(1e9)}"


def test_the_status_bar_says_when_much_is_unread(qtbot, window, write):
    rollout = write("Known")
    for _ in range(3):
        rollout.record("hologram", {})
    screen.click(qtbot, window.status.unread)
    assert "Codex wrote records" in window.complaint.message.text()
    assert "hologram" in window.complaint.message.text()


def test_a_layout_of_the_first_release_opens(qtbot, state):
    layout.save(layout.Layout())
    older = '{"version": 1, "geometry": "", "panes": "AAAA/w==", "filters": "is:failed "}'
    (folders.data_folder() / "window.json").write_text(older)
    qtbot.addWidget(window := MainWindow(state))
    assert (window.threads.box.text(), state.complaints) == ("is:failed ", [])


def test_the_gui_thread_never_waits_for_the_library(qtbot, window, write, monkeypatch):
    write("Newer", 1)
    wait_until_open(qtbot, window, "Newer")
    write("Older").prompt("Go on").fail()
    wait_for_titles(qtbot, window, ["Newer", "Older"])
    callers = set()

    def noting(name, method):
        def call(*arguments, **options):
            callers.add((name, threading.current_thread() is threading.main_thread()))
            return method(*arguments, **options)

        return call

    for name, method in inspect.getmembers(Library, inspect.isfunction):
        if not name.startswith("_") and name != "find":  # which only describes a search
            monkeypatch.setattr(Library, name, noting(name, method))
    screen.search(qtbot, window, "go on")
    screen.press(qtbot, "Down", "S", "F5", "Ctrl+U")
    wait(qtbot, lambda: {("nudge", False), ("snapshot", False)} <= callers)
    assert [name for name, on_gui_thread in callers if on_gui_thread] == []


def test_every_page_of_the_settings_opens(window):
    window.state.settings_requested.emit("Model")
    dialog = window.findChild(SettingsDialog)
    assert isinstance(dialog.pages.currentWidget(), PAGES["Model"])
    for title, page in PAGES.items():
        dialog.show_page(title)
        assert isinstance(dialog.pages.currentWidget(), page)


def test_general_settings_are_saved_and_take_effect_at_once(qtbot, window, request):
    request.addfinalizer(lambda: theme.choose("light"))
    window.state.settings_requested.emit("General")
    page = window.findChild(SettingsDialog).pages.currentWidget()
    page.theme.setCurrentText("Dark")
    page.notifications.click()
    wait(qtbot, lambda: settings.load().window == settings.WindowSettings("dark", False))
    wait(qtbot, lambda: theme.colours().dark)
    assert window.scopes.grab().toImage().pixelColor(2, 400) == theme.colours().sidebar
