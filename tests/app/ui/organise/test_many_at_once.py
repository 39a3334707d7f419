import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from backscroll.sharing.export import document
from backscroll.storage import atomic
from backscroll.ui.organise.export_dialog import FolderExportDialog
from backscroll.ui.organise.prompts import LinePrompt
from tests.support import screen
from tests.support.screen import click_row, press, wait, wait_for_titles


@pytest.fixture
def rollouts(qtbot, window, write):
    rollouts = [write(title, -hour) for hour, title in enumerate("ABCD")]
    rollouts[1].prompt("Go on").fail()
    wait_for_titles(qtbot, window, list("ABCD"))
    press(qtbot, "Ctrl+2")
    return rollouts


def selected(window):
    return "".join(thread.title for thread in window.threads.list.selected_threads())


def those(window, mark):
    return "".join(each.title for each in window.state.threads.values() if getattr(each, mark))


def button(window, text):
    return next(b for b in window.organise.bar.findChildren(QPushButton) if b.text() == text)


def wait_for_report(qtbot, window, text):
    wait(qtbot, lambda: window.organise.bar.message.text() == text)


def test_a_selection_is_made_by_mouse_and_keys_and_outlasts_new_rows(
    qtbot, window, write, rollouts
):
    view = window.threads.list
    click_row(qtbot, view, view.rows[0])
    click_row(qtbot, view, view.rows[2], Qt.KeyboardModifier.ShiftModifier)
    click_row(qtbot, view, view.rows[1], Qt.KeyboardModifier.ControlModifier)
    assert (selected(window), window.organise.bar.selected.text()) == ("AC", "2 selected")
    write("N", 5)
    wait_for_titles(qtbot, window, list("NABCD"))
    assert selected(window) == "AC"
    press(qtbot, "Home", "Shift+Down")
    assert selected(window) == "NA"
    press(qtbot, "Ctrl+A")
    assert selected(window) == "NABCD"
    press(qtbot, "Esc")
    assert (selected(window), window.organise.bar.isVisible()) == ("A", False)


def test_marks_take_one_write_and_undo_puts_back_what_was(qtbot, window, rollouts, monkeypatch):
    first = window.threads.list.rows[0].key
    window.state.library.marks.change(first, tags=("old",))
    writes, replacing = [], atomic.replacing
    monkeypatch.setattr(atomic, "replacing", lambda path: writes.append(path) or replacing(path))
    press(qtbot, "Ctrl+A", "Ctrl+T")
    qtbot.keyClicks(screen.shown_dialog(qtbot, window, LinePrompt).field, "cart\r")
    screen.activate(qtbot, window)
    wait(qtbot, lambda: those(window, "tags") == "ABCD")
    assert window.state.threads[first].tags == ("old", "cart")
    assert [path.name for path in writes] == ["marks.json"]
    monkeypatch.setattr(atomic, "replacing", replacing)
    screen.click(qtbot, button(window, "Undo"))
    wait(
        qtbot, lambda: those(window, "tags") == "A" and not window.organise.bar.message.isVisible()
    )
    assert window.state.threads[first].tags == ("old",)

    for name, mark, marked in (("Dismiss", "dismissed", "B"), ("Star", "starred", "ABCD")):
        screen.click(qtbot, button(window, name))
        wait(qtbot, lambda mark=mark, marked=marked: those(window, mark) == marked)
        wait(qtbot, window.organise.bar.undo.isEnabled)
        press(qtbot, "Ctrl+2", "Ctrl+Z")
        wait(
            qtbot,
            lambda mark=mark: not (those(window, mark) or window.organise.bar.message.isVisible()),
        )


def test_one_that_cannot_be_kept_is_named_and_stops_no_other(qtbot, window, rollouts):
    keeper, rows = window.state.library.keeper, window.threads.list.rows
    keeper.keep(rows[3].thread)
    (keeper.store.folder / rows[1].key).write_text("in the way")
    press(qtbot, "Ctrl+A")
    screen.click(qtbot, button(window, "Keep"))
    wait_for_report(qtbot, window, "Kept 3 of 4 threads. 1 failed:")
    assert window.organise.bar.failures.toPlainText().startswith("B: ")
    assert keeper.store.has(rows[2].key)
    press(qtbot, "Ctrl+Z")
    wait(qtbot, lambda: not window.organise.bar.message.isVisible())
    assert [keeper.store.has(rows[number].key) for number in (0, 2, 3)] == [False, False, True]


def test_an_export_is_cancelled_and_undone_and_overwrites_nothing(
    qtbot, window, rollouts, tmp_path, monkeypatch
):

    go_on, save = threading.Semaphore(1), document.save
    monkeypatch.setattr(document, "save", lambda *given: go_on.acquire() and save(*given))
    (tmp_path / "a.md").write_text("mine")
    press(qtbot, "Ctrl+A", "Ctrl+E")
    screen.shown_dialog(qtbot, window, FolderExportDialog).save_to(str(tmp_path))
    bar = window.organise.bar
    wait(qtbot, lambda: bar.progress.value() == 1)
    screen.click(qtbot, bar.cancel_button)
    go_on.release()
    wait_for_report(qtbot, window, "Exported 2 of 4 threads. Cancelled.")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-2.md", "a.md", "b.md"]
    screen.click(qtbot, bar.undo_button)
    wait(qtbot, lambda: not bar.message.isVisible())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
