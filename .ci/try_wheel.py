"""Lists, searches, shows and opens a thread with the Backscroll that this Python has installed.

It writes a history into HOME, which must be an empty folder.
"""

import json
import runpy
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import backscroll_resources
from backscroll.cli import main as start_backscroll

CHECKOUT = Path(__file__).resolve().parent.parent
TITLE, REPLY, BRANCH = "Why is the total wrong?", "It rounds twice.", "fix/cart"


def write_history():
    rollout = runpy.run_path(str(CHECKOUT / "tests/support/histories/codex.py"))["Rollout"]
    wanted = rollout(Path.home() / ".codex", branch=BRANCH).turn(TITLE, REPLY)
    rollout(Path.home() / ".codex", time=wanted.time + 3600).turn("Update the changelog")
    return wanted.id


def backscroll(*arguments):
    program = Path(sys.executable).with_name("backscroll")
    return subprocess.check_output([program, *arguments], text=True)


def ids(*arguments):
    return [thread["id"] for thread in json.loads(backscroll(*arguments, "--json"))]


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in files}


def check_resources():
    installed = backscroll_resources.path("")
    assert not installed.is_relative_to(CHECKOUT), "this is the checkout, not a wheel"
    assert files_in(installed) == files_in(CHECKOUT / "resources/backscroll_resources")


def check_commands(thread_id):
    assert backscroll("--version") == f"backscroll {version('backscroll')}\n"
    assert len(ids("list")) == 2
    assert ids("list", f"branch:{BRANCH}") == [thread_id]
    assert ids("search", "rounds") == [thread_id]
    assert REPLY in backscroll("show", thread_id)


def use_window(window):
    """Yield whatever is being waited for, until it has happened."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    view = window.threads.list
    while len(view.rows) != 2:
        yield "both threads to be listed"
    QTest.keyClicks(window.threads.box, BRANCH)
    window.threads.box.popup.hide()
    while [row.thread.title for row in view.rows] != [TITLE]:
        yield "the search to narrow the list"
    row = view.visualRect(view.model().index(0))
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=row.center())
    while REPLY not in window.thread_pane.transcript.visible_text():
        yield "the transcript"
    assert not window.windowIcon().pixmap(32).isNull(), "the window has no icon"


def check_window():
    """Run the bare command, with a user in the place of Qt's event loop."""
    from PySide6.QtCore import QDeadlineTimer, QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication, QMainWindow

    def act_as_user(application):
        sys.excepthook = sys.__excepthook__
        (window,) = (w for w in application.topLevelWidgets() if isinstance(w, QMainWindow))
        deadline, loop = QDeadlineTimer(90_000), QEventLoop()
        for awaited in use_window(window):
            assert not deadline.hasExpired(), f"waited in vain for {awaited}"
            QTimer.singleShot(20, loop.quit)
            loop.exec()
        assert window.close()
        print("The wheel lists, searches, shows and opens a thread.")
        return 0

    QApplication.exec = act_as_user
    start_backscroll()


if __name__ == "__main__":
    assert not any(Path.home().iterdir()), "HOME must be an empty folder"
    check_resources()
    check_commands(write_history())
    check_window()
