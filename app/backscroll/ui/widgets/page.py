"""What the main pane asks of each of its pages."""

from collections.abc import Callable

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QWidget

Subject = tuple[str, ...]  # what a page is about, such as a project and a branch


class Page(QWidget):
    """A page must be whole at a width of 480 pixels, and takes the focus through a proxy."""

    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)

    def show_subject(self, subject: Subject) -> None:
        """Called each time that the page is asked for, also by Back and Forward."""

    def bookmark(self) -> Callable[[], object]:
        """Give a function that returns to the present place. It is called after `show_subject`."""
        return lambda: None
