"""Resumes threads through the real window, with clicks and keys."""

import os
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QDialog, QLabel, QWidget

from backscroll.storage import settings
from backscroll.ui.conversation.panel import ConversationPanel
from backscroll.ui.resume.button import ResumeButton
from tests.support.programs import install
from tests.support.screen import thread_with_id, wait


class Desk:
    def __init__(self, qtbot, window, state):
        self.qtbot, self.window, self.state = qtbot, window, state
        self.button = window.findChild(ResumeButton)
        self.panel = window.findChild(ConversationPanel)

    @property
    def view(self):
        return self.panel.view

    @property
    def shown(self):
        return self.state.threads.get(self.panel.conversations.shown_key)

    def wait(self, condition):
        wait(self.qtbot, condition)

    def configure(self, *key, to):
        settings.change(key, to)
        with self.qtbot.waitSignal(self.state.settings_changed, timeout=30_000):
            self.state.reload_settings()

    def use_engine(self, bench):
        options = bench.options
        chosen = {"provider": options.provider, "model": "scripted", "base_url": options.base_url}
        self.configure("engine", to=chosen)
        self.configure("resume", "ways", "codex", to="engine")

    def use_noting_terminal(self, folder):
        """Give a function that waits for a terminal to open, and gives the script it was to run."""
        noted = folder / "opened"
        terminal = install(folder, "noting", f'echo "$2" >>{noted}')
        self.configure("resume", "terminal", to=str(terminal))

        def opened():
            self.wait(noted.exists)
            self.wait_for_rest()
            (script,) = noted.read_text().splitlines()
            noted.unlink()
            return Path(script)

        return opened

    def select(self, thread_id):
        self.state.library.nudge()
        thread = thread_with_id(self.qtbot, self.state, thread_id)
        self.state.thread_requested.emit(thread.key)
        self.wait(lambda: self.shown and self.shown.key == thread.key and not self.shown.unfinished)
        return self.shown

    def click(self, button):
        self.wait(lambda: button.isVisible() and button.isEnabled())
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def resume(self):
        self.wait_for_rest()
        self.click(self.button.main)

    def wait_for_rest(self):
        self.wait(lambda: self.button.main.text() == "Resume")

    def entry(self, text):
        return next(each for each in self.button.menu_actions() if each.text() == text)

    def choose(self, text):
        self.wait_for_rest()
        assert self.entry(text).isEnabled()
        self.entry(text).trigger()

    def dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def dialog(self):
        self.wait(self.dialogs)
        return self.dialogs()[-1]

    def dialog_texts(self):
        return [label.text() for label in self.dialog().findChildren(QLabel)]

    def answer(self, text):
        buttons = self.dialog().findChildren(QAbstractButton)
        (button,) = (each for each in buttons if each.text().startswith(text))
        button.click()

    def type(self, message):
        self.wait(lambda: self.view and self.view.composer.isVisible())
        self.qtbot.keyClicks(self.view.composer, message)

    def say(self, message):
        self.type(message)
        self.qtbot.keyClick(self.view.composer, Qt.Key.Key_Return)

    def approval(self):
        self.wait(self.view.approval.isVisible)
        return self.view.approval.detail.toPlainText()

    def approve(self):
        self.click(self.view.approval.approve)

    def trouble(self):
        self.wait(lambda: self.view and self.view.trouble.isVisible())
        return self.view.trouble.message.toPlainText()

    def wait_for_turn(self):
        self.wait(lambda: not self.view.stop.isVisible())

    def wait_for_reply(self, text):
        """Wait until the selected thread has it, and the panel has let go of it."""

        def texts():
            return [event.text for event in self.state.library.events(self.shown)]

        self.wait(lambda: self.shown and text in texts() and not self.view.reply.isVisible())
        self.wait_for_turn()


@pytest.fixture
def desk(qtbot, state, request):
    # Closed before the window, which would otherwise ask about a turn that a test left running.
    herald = QWidget()
    qtbot.addWidget(herald, before_close_func=lambda _: desk.panel.shut_down())
    desk = Desk(qtbot, request.getfixturevalue("window"), state)
    yield desk
    assert state.complaints == []


@pytest.fixture
def stand_in(home, monkeypatch):
    """Give a function that puts a script on PATH, in a program's place."""
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.defpath}")
    return partial(install, home / "bin")
