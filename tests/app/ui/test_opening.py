"""The list is drawn from the first page, before the other threads and the rest of the window."""

import os
import shutil
import stat
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass

import msgspec
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from backscroll.library import saved_page
from backscroll.library.library import Library
from backscroll.storage import folders
from backscroll.ui import background, first_page, layout, opening
from backscroll.ui.layout import Layout
from backscroll.ui.window import MainWindow
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import State
from tests.support import screen
from tests.support.command import backscroll
from tests.support.histories.codex import Rollout
from tests.support.screen import wait, wait_until_open


@dataclass
class Opened:
    window: MainWindow
    titles: list[str]  # at the first paint
    picture: QImage  # of the list, likewise


@pytest.fixture
def start(qtbot, monkeypatch):
    """Opens a window as the app does. No result reaches it before the test waits for something."""
    monkeypatch.setattr(opening, "_PAGE_SECONDS", 60)
    complete, seen = MainWindow.complete, []

    def look_and_complete(window):
        seen.append(Opened(window, screen.titles(window), picture_of(window)))
        complete(window)

    def start():
        state = WindowState(libraries.enter_context(Library()))
        qtbot.addWidget(opening.open_window(state))
        return seen[-1]

    monkeypatch.setattr(MainWindow, "complete", look_and_complete)
    with ExitStack() as libraries:
        yield start
        background.finish(30)


@pytest.fixture
def many(write, monkeypatch):
    """More threads than a page holds, and too many to load without one. The newest is first."""
    monkeypatch.setattr(first_page, "_ROWS", 20)
    monkeypatch.setattr(saved_page, "_MOST_THREADS", 90)
    return [write(f"Task {number}", -5 * number) for number in range(120)]


def picture_of(window):
    return window.threads.list.viewport().grab().toImage()


def remember(rollout=None, **fields):
    """Leave things as a window does that is closed on a thread."""
    with Library() as library:
        library.scan()
        layout.save(Layout(thread=rollout and library.thread(rollout.id).key, **fields))
        first_page.save(library)


def page():
    with Library() as library:
        found = first_page.load(library)
    return [hit.thread for hit in found.hits] if found else []


def page_file():
    return folders.cache_folder() / "first-page.msgpack"


def wait_for_all(qtbot, window):
    wait(qtbot, lambda: window.threads.results.complete and window.scopes.rows)


@pytest.mark.parametrize(
    ("place", "fields"),
    [(0, {"side_tab": "Outline"}), (119, {"order": "size"}), (70, {"filters": "agent:codex "})],
)
def test_no_pixel_of_the_list_changes_when_the_rest_joins_it(
    qtbot, start, many, write, place, fields
):
    for number in range(3):
        write(f"Run {number}", -5 * place + 1, source="exec")
    many[place].spawn().turn("Helper")
    remember(many[place], **fields)

    first = start()
    window = first.window
    where = window.threads.list.mapTo(window, window.threads.list.rect().bottomRight())
    assert f"Task {place}" in first.titles
    assert len(first.titles) < len(many)
    assert window.open_thread.title == f"Task {place}"
    assert (list(window.scopes.rows), window.status.count.text()) == ([], "")

    wait_for_all(qtbot, window)
    assert window.status.count.text() == "123 of 124 threads"
    assert len(window.threads.list.rows) > len(many)
    assert picture_of(window) == first.picture
    assert window.threads.list.mapTo(window, window.threads.list.rect().bottomRight()) == where


def test_a_search_typed_at_once_looks_through_all_threads(qtbot, start, many):
    many[100].turn("And the zeppelin?")
    remember()
    window = start().window
    qtbot.keyClicks(window.focusWidget(), "zeppelin")
    assert not window.state.loaded
    wait_until_open(qtbot, window, "Task 100")
    assert screen.titles(window) == ["Task 100"]


def test_a_thread_chosen_at_once_stays_open(qtbot, start, many):
    remember()
    window = start().window
    for _ in range(3):  # the first leaves the search box
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Down)
    assert (window.open_thread.title, window.state.loaded) == ("Task 2", False)
    wait_for_all(qtbot, window)
    assert window.open_thread.title == window.threads.list.current.title == "Task 2"


def test_closing_saves_the_page_for_the_next_start(qtbot, start, many):
    backscroll("scan")
    first = start()
    wait_for_all(qtbot, first.window)
    first.window.threads.list.step(80)
    first.window.close()
    background.finish(30)
    assert "Task 80" in start().titles


def test_a_window_that_is_never_closed_saves_a_page_too(qtbot, start, many):
    backscroll("scan")
    start()
    wait(qtbot, page_file().exists)
    assert page()[0].title == "Task 0"


def test_without_an_index_the_threads_appear_as_they_are_found(qtbot, start, write):
    write("Only")
    wait_until_open(qtbot, start().window, "Only")


def test_a_few_threads_need_no_page(start, write):
    write("Older"), write("Newer", 1)
    backscroll("scan")
    assert start().titles == ["Newer", "Older"]


def test_a_stuck_page_does_not_keep_the_window_shut(qtbot, start, write, monkeypatch):
    write("Only")
    released = threading.Event()
    monkeypatch.setattr(opening, "_PAGE_SECONDS", 0.01)
    monkeypatch.setattr(first_page, "load", lambda _: released.wait())
    wait_until_open(qtbot, start().window, "Only")
    released.set()


def test_the_page_follows_what_a_command_did_and_holds_no_text(many, write):
    remember(filters="project:=shop ")
    many[0].path.write_text(many[0].path.read_text().replace("Task 0", "Hidden"))
    many[1].path.unlink()
    write("Brand new", 9)
    backscroll("rename", many[2].id, "Renamed")
    backscroll("scan")
    assert [each.title for each in page()[:4]] == ["Brand new", "Hidden", "Renamed", "Task 3"]
    assert not any(text in page_file().read_bytes() for text in (b"Task", b"shop"))
    assert sys.platform == "win32" or stat.S_IMODE(page_file().stat().st_mode) == 0o600


def test_the_top_is_shown_if_the_open_thread_is_gone(start, many):
    remember(many[70])
    many[70].path.unlink()
    backscroll("scan")
    assert start().window.open_thread.title == "Task 0"


def test_whether_a_thread_runs_is_asked_anew(home, many):
    rollout = Rollout(home / ".codex", time=time.time()).prompt("Under way")
    remember()
    with Library() as library:
        assert page()[0].state is library.thread(rollout.id).state is State.RUNNING
    later = time.time() + 3600
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert page()[0].state is State.INTERRUPTED


def test_a_project_is_known_from_threads_beyond_the_page(many, write):
    write("Knows the remote", -2000, cwd="/srv/till")
    write("Does not", 1, cwd="/srv/till", remote=None)
    remember()
    assert page()[0].remote_url == "https://git.example.com/acme/shop.git"


def test_a_page_that_is_damaged_or_does_not_fit_is_passed_over(many):
    remember()
    saved = page_file().read_bytes()
    strange = ({"newer": 1}, {"revision": 2**64 - 1}, {"shown": {2**63: ""}})
    foreign = (msgspec.msgpack.encode(msgspec.msgpack.decode(saved) | each) for each in strange)
    for data in (b"", saved[: len(saved) // 2], b"\x91" * 100_000, *foreign):
        page_file().write_bytes(data)
        assert page() == []
    page_file().write_bytes(saved)
    assert page()[0].title == "Task 0"
    layout.save(Layout(order="title"))
    assert page() == []


def test_something_else_in_its_place_costs_only_the_page(qtbot, start, many):
    os.makedirs(page_file())
    remember()
    window = start().window
    wait_until_open(qtbot, window, "Task 0")
    assert window.complaint.isHidden()


def test_the_page_of_an_earlier_index_is_passed_over(many):
    remember()
    saved = page_file().read_bytes()
    shutil.rmtree(folders.cache_folder())
    for rollout in many[:5]:
        rollout.path.unlink()
    backscroll("scan")
    page_file().write_bytes(saved)
    assert page() == []


def test_the_first_paint_imports_nothing_of_the_threads_page():
    code = "import sys, backscroll.ui.opening; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    late = {"backscroll.ui.thread_pane.pane", "backscroll.resume", "backscroll.sharing", "numpy"}
    assert late.intersection(loaded) == set()


def test_a_window_that_is_closed_half_built_closes_once_it_is_whole(qtbot, state):
    window = MainWindow(state, whole=False)
    qtbot.addWidget(window)
    window.show()
    assert not window.close()
    with qtbot.waitSignal(window.closed):
        window.complete()
    assert not window.isVisible()
