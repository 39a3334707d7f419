"""Opens the window in two steps: the list is drawn, and then the rest is imported and built."""

from functools import partial

from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QWidget

from backscroll.ui import background, first_page
from backscroll.ui.window import MainWindow
from backscroll.ui.window_state import WindowState

_PAGE_SECONDS = 0.5  # a slow disk may hold the window back for so long
_PAINT_MS = 500  # a window that opens out of sight is not painted


def open_window(state: WindowState) -> MainWindow:
    page = background.within(_PAGE_SECONDS, partial(first_page.load, state.library))
    if page is None:
        state.start()  # no row can be drawn until it has loaded or found some
    window = MainWindow(state, whole=False)
    window.show()
    if page:
        window.threads.show_first_page(page)
    _UntilPainted(window).wait()
    window.complete()
    if page:
        state.start()  # not sooner: loading all threads would take turns with the building
    return window


class _UntilPainted(QEventLoop):
    """Keys and clicks stay in the queue meanwhile, so that only the whole window gets any."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        window.installEventFilter(self)

    def wait(self) -> None:
        QTimer.singleShot(_PAINT_MS, self, self.quit)
        self.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            QTimer.singleShot(0, self, self.quit)  # by then the pixels have been sent
        return False
