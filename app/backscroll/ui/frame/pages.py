"""The main pane: a stack of pages, each built when it is first asked for."""

from collections.abc import Callable

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QStackedWidget

from backscroll.ui.widgets.page import Page, Subject
from backscroll.ui.window_state import WindowState

THREAD = "thread"
BRANCH = "branch"


def _usage(state: WindowState) -> Page:
    from backscroll.ui.usage.page import UsagePage

    return UsagePage(state)


def _branch(state: WindowState) -> Page:
    from backscroll.ui.branch.page import BranchPage

    return BranchPage(state)


# By the name that `WindowState.page_requested` carries. Each is imported late, to start sooner.
PAGES: dict[str, Callable[[WindowState], Page]] = {"usage": _usage, BRANCH: _branch}


class PageStack(QStackedWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self.name = THREAD
        self.subject: Subject = ()
        self._state = state
        self._built: dict[str, Page] = {}
        self.setBackgroundRole(QPalette.ColorRole.Base)  # as a page, while there is none
        self.setAutoFillBackground(True)

    @property
    def page(self) -> Page:
        return self._built[self.name]

    def add_page(self, name: str, page: Page) -> None:
        self._built[name] = page
        self.addWidget(page)

    def show_page(self, name: str, subject: Subject = ()) -> None:
        if name not in self._built:
            self.add_page(name, PAGES[name](self._state))
        self.name, self.subject = name, subject
        self.page.show_subject(subject)
        self.setCurrentWidget(self.page)
        self.setFocusProxy(self.page)
