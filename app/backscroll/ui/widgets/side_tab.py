"""What the panel beside the transcript asks of a tab."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from backscroll_scanner.model import Thread


class SideTab(QWidget):
    """It must be whole at a width of 200 pixels, and takes the focus through a proxy."""

    jump_requested = Signal(int)  # the position of an event

    def set_thread(self, thread: Thread | None) -> None:
        """Called only while the tab is in view: for another thread, and when the thread changes."""
        raise NotImplementedError
