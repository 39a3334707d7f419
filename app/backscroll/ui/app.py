"""Starts the window."""

import builtins
import gc
import os
import signal
import sys
from typing import TYPE_CHECKING

from backscroll.errors import UserError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_LAST_SAVES_SECONDS = 2


def run() -> int:
    gc.disable()  # starting makes many objects that last, and hardly any garbage
    application = _start_qt()

    from backscroll.library.library import Library
    from backscroll.ui import background, icons, theme
    from backscroll.ui.opening import open_window
    from backscroll.ui.window_state import WindowState

    # Qt's loop never lets Python handle Ctrl+C, and nothing here minds being killed.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with Library() as library:
        theme.install(library.settings.window.theme)
        application.setWindowIcon(icons.application_icon())
        state = WindowState(library)
        window = open_window(state)
        sys.excepthook = lambda _kind, error, _traceback: state.complain(error)
        window.closed.connect(application.exit)
        gc.freeze()
        gc.enable()
        status = application.exec()
        sys.excepthook = sys.__excepthook__
        background.finish(_LAST_SAVES_SECONDS)
    return status


def _start_qt() -> "QApplication":
    plain_import = builtins.__import__
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise UserError(_explanation(str(error))) from error
    # PySide's own reads each module's source, to look for a `__feature__` that we do not use.
    builtins.__import__ = plain_import

    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message)
        if kind is QtMsgType.QtFatalMsg:
            print(_explanation("\n".join(said)), file=sys.stderr, flush=True)
            os._exit(1)  # Qt aborts as soon as this returns

    qInstallMessageHandler(listen)
    QApplication.setApplicationName("Backscroll")
    QApplication.setDesktopFileName("backscroll")
    application = QApplication(["backscroll"])
    qInstallMessageHandler(None)
    return application


def _explanation(what_qt_said: str) -> str:
    from backscroll.ui import platform_check

    return platform_check.explanation(what_qt_said) if sys.platform == "linux" else what_qt_said
