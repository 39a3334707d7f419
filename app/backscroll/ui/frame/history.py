"""Back and Forward, which restore the search, the page and the place in it."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence

from backscroll.ui import icons
from backscroll.ui.frame.panes import Pane
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.page import Subject

_REMEMBERED = 200


class Visit(NamedTuple):
    query: str
    thread: str | None  # its key
    page: str
    subject: Subject
    pane: Pane  # the one in front, if the window has room for only one
    return_to_place: Callable[[], object]


class History(QObject):
    def __init__(
        self, present: Callable[[], Visit], return_to: Callable[[Visit], None], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._present, self._return_to = present, return_to
        self._past: deque[Visit] = deque(maxlen=_REMEMBERED)
        self._future: deque[Visit] = deque()
        self._is_returning = False
        keys = QKeySequence.StandardKey
        self.back = controls.action(self, "Back", lambda: self._move(self._past, self._future))
        self.back.setShortcuts([*QKeySequence.keyBindings(keys.Back)[:1], QKeySequence("Back")])
        self.back.setIcon(icons.icon("arrow-left"))
        self.forward = controls.action(
            self, "Forward", lambda: self._move(self._future, self._past)
        )
        self.forward.setShortcuts(
            [*QKeySequence.keyBindings(keys.Forward)[:1], QKeySequence("Forward")]
        )
        self.forward.setIcon(icons.icon("arrow-right"))
        self._enable()

    def remember(self) -> None:
        """Call this just before the user leaves a place."""
        if not self._is_returning:
            self._past.append(self._present())
            self._future.clear()
            self._enable()

    def _move(self, towards: deque[Visit], behind: deque[Visit]) -> None:
        behind.append(self._present())
        self._is_returning = True
        try:
            self._return_to(towards.pop())
        finally:
            self._is_returning = False
            self._enable()

    def _enable(self) -> None:
        self.back.setEnabled(bool(self._past))
        self.forward.setEnabled(bool(self._future))
