import threading

import shiboken6
from PySide6.QtCore import QObject

from backscroll.ui import background
from tests.support.screen import wait


def settle(qapp):
    background.finish(30)
    qapp.processEvents()


def test_work_is_done_elsewhere_and_answered_on_the_window_thread(qtbot):
    owner, seen = QObject(), []
    here = threading.get_ident()
    background.run(
        owner, threading.get_ident, lambda ran: seen.append((ran, threading.get_ident()))
    )
    wait(qtbot, lambda: seen)
    assert seen[0][0] != here == seen[0][1]


def test_an_error_goes_to_its_handler_or_else_is_raised(qtbot, qapp):
    owner, errors = QObject(), []
    with qtbot.captureExceptions() as raised:
        background.run(owner, lambda: 1 / 0, on_error=errors.append)
        background.run(owner, lambda: int("x"))
        settle(qapp)
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert [kind for kind, _, _ in raised] == [ValueError]


def test_an_owner_that_is_gone_gets_no_answer(qapp):
    owner, seen = QObject(), []
    background.run(owner, lambda: 1, seen.append)
    shiboken6.delete(owner)
    settle(qapp)
    assert seen == []


def test_only_the_newest_request_answers(qapp):
    latest, seen = background.Latest(QObject()), []
    latest.run(lambda: "old", seen.append)
    background.finish(30)  # its answer is already on the way
    latest.run(lambda: 1 / 0, seen.append, seen.append)
    latest.run(lambda: "new", seen.append)
    settle(qapp)
    assert seen == ["new"]
