"""Drives the window as a user would."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from backscroll.errors import UserError

PATIENCE_MS = 30_000


def wait(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


def is_up_to_date(state, thread):
    """A test writes a history line by line, and the scanner may have seen only a part."""
    try:
        read = state.library.entry(thread).files[:1]
        is_whole = thread.host or all(file.size == os.stat(file.path).st_size for file in read)
        return is_whole and thread == state.library.thread(thread.key)
    except (UserError, FileNotFoundError):
        return False


def thread_with_id(qtbot, state, thread_id):
    """Wait until the window has all that was written of a thread, and give it."""

    def find():
        return next((each for each in state.threads.values() if each.id == thread_id), None)

    wait(qtbot, lambda: find() and is_up_to_date(state, find()))
    return find()


def titles(window):
    return [row.thread.title for row in window.threads.list.rows]


def wait_for_titles(qtbot, window, expected):
    def check():
        assert window.threads.results.complete
        assert titles(window) == expected
        assert all(is_up_to_date(window.state, row.thread) for row in window.threads.list.rows)

    qtbot.waitUntil(check, timeout=PATIENCE_MS)


def wait_until_open(qtbot, window, title):
    wait(qtbot, lambda: window.open_thread and window.open_thread.title == title)


def search(qtbot, window, query):
    """Type a query over the present one, and wait for all its results."""
    window.threads.focus_search()
    qtbot.keyClicks(window.threads.box, query)
    window.threads.box.popup.hide()
    before = window.threads.results
    wait(qtbot, lambda: window.threads.results is not before and window.threads.results.complete)


def box_of(view, row):
    return view.itemDelegate().body(view.visualRect(view.model().index(view.rows.index(row))), row)


def click_row(qtbot, view, row, modifier=Qt.KeyboardModifier.NoModifier):
    middle = box_of(view, row).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, middle)


def click(qtbot, button):
    wait(qtbot, button.isVisible)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def press(qtbot, *sequences):
    """Send keys to whatever has the focus."""
    for sequence in sequences:
        wait(qtbot, QApplication.focusWidget)
        qtbot.keySequence(QApplication.focusWidget(), sequence)


def activate(qtbot, window):
    """There is no window manager to do so when a dialog opens or closes."""
    window.activateWindow()
    wait(qtbot, lambda: QApplication.activeWindow() is window)


def shown_dialog(qtbot, window, kind):
    (dialog,) = (each for each in window.findChildren(kind) if each.isVisible())
    activate(qtbot, dialog)
    return dialog


def wait_until_read(qtbot, pane, text):
    def is_read():
        view = pane.transcript
        is_loaded = all(view.sheets.is_ready(block) for block, _ in view.scroller.visible())
        return is_loaded and text in view.visible_text()

    wait(qtbot, is_read)


def scope(qtbot, window, label):
    def find():
        return next((row for row in window.scopes.rows if row.label == label), None)

    wait(qtbot, find)
    return find()
