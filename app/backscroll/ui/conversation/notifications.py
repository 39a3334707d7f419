"""Tells a user who is in another app that a conversation wants them."""

import html

from PySide6.QtCore import QObject, QProcess, QStandardPaths, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from backscroll.live.conversation import ApprovalAsked, QuestionsAsked, Trouble, TurnEnded, Update
from backscroll.text import start_of
from backscroll.ui import background
from backscroll.ui.conversation.progress import waiting_for
from backscroll_scanner.model import State, Thread

_TITLE_CHARACTERS = 60


def short_title(thread: Thread) -> str:
    title = "".join(filter(str.isprintable, " ".join(thread.title.split())))
    return start_of(title, _TITLE_CHARACTERS)


def news_of(update: Update) -> str | None:
    """Say what happened, if it is worth an interruption."""
    match update:
        case ApprovalAsked() | QuestionsAsked():
            return waiting_for(update)
        case Trouble():
            return "The conversation cannot go on"
        case TurnEnded(State.FAILED, cause=cause):
            return f"The turn failed: {cause.label}" if cause else "The turn failed"
        case TurnEnded(State.COMPLETED):
            return "The turn is finished"
    return None


class Notifier(QObject):
    clicked = Signal(str)  # the thread's key

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self._widget = widget
        self._tray: QSystemTrayIcon | None = None
        self._key = ""

    def notify(self, key: str, news: str, title: str) -> None:
        self._key = key
        QApplication.alert(self._widget.window())
        background.run(
            self,
            lambda: _send_to_desktop(news, title),
            lambda sent: None if sent else self._show_in_tray(news, title),
        )

    def _show_in_tray(self, news: str, title: str) -> None:
        if not QSystemTrayIcon.isSystemTrayAvailable():
            return
        if self._tray is None:
            self._tray = QSystemTrayIcon(self._widget.window().windowIcon(), self)
            self._tray.messageClicked.connect(self._open)
            self._tray.activated.connect(self._open)
        self._tray.show()
        self._tray.showMessage(news, title.replace("<", "‹"))  # some trays read markup

    def _open(self) -> None:
        if self._tray:
            self._tray.hide()
        self._widget.window().raise_()
        self._widget.window().activateWindow()
        self.clicked.emit(self._key)


def _send_to_desktop(news: str, title: str) -> bool:
    """Qt's own notifications need a tray, which GNOME lacks."""
    if not (program := QStandardPaths.findExecutable("notify-send")):
        return False
    # It expands backslash escapes, and the desktop reads markup.
    body = html.escape(title, quote=False).replace("\\", "\\\\")
    started, _ = QProcess.startDetached(program, ["--app-name=Backscroll", "--", news, body])
    return started
