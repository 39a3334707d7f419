"""Back and Forward, which restore the search, the page and the place in it."""

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent

from backscroll.ui import icons
from backscroll.ui.widgets import controls

WayBack = Callable[[], object]

_REMEMBERED = 200


class History(QObject):
    def __init__(self, way_back_here: Callable[[], WayBack], parent: QObject) -> None:
        super().__init__(parent)
        self._present = way_back_here
        self._past: deque[WayBack] = deque(maxlen=_REMEMBERED)
        self._future: deque[WayBack] = deque()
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

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """On a window's handle, it takes the mouse's Back and Forward before any widget can."""
        if not isinstance(event, QMouseEvent):
            return False
        buttons = Qt.MouseButton
        actions = {buttons.BackButton: self.back, buttons.ForwardButton: self.forward}
        if event.button() in actions and event.type() is QEvent.Type.MouseButtonRelease:
            actions[event.button()].trigger()
        return event.button() in actions

    def _move(self, towards: deque[WayBack], behind: deque[WayBack]) -> None:
        behind.append(self._present())
        self._is_returning = True
        try:
            towards.pop()()
        finally:
            self._is_returning = False
            self._enable()

    def _enable(self) -> None:
        self.back.setEnabled(bool(self._past))
        self.forward.setEnabled(bool(self._future))
