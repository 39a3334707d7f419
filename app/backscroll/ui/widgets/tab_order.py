"""A window in which Tab visits the controls as they are read, and the focus stays in sight."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget


class ReadingOrderWindow(QMainWindow):
    """Qt's own order is that of making, and skips whatever lies before a pane's focus proxy."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._had_focus: QWidget | None = None
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._check_focus)

    def _check_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Qt lets a hidden control take the focus, such as that of a page behind another."""
        if new and not new.isVisible() and new.window() is self:
            self._had_focus = old if old and old.isVisible() else self._had_focus
            QTimer.singleShot(0, self, self._return_focus)  # it may be just about to show

    def _return_focus(self) -> None:
        before, self._had_focus = self._had_focus, None
        if (focused := self.focusWidget()) and not focused.isVisible():
            stops = list(_tab_stops(self))
            if heir := before if before in stops else next(iter(stops), None):
                heir.setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        stops, focused = list(_tab_stops(self)), self.focusWidget()
        if focused not in stops:
            return _hand_on(focused) or super().focusNextPrevChild(forward)
        reasons = Qt.FocusReason
        following = stops[(stops.index(focused) + (1 if forward else -1)) % len(stops)]
        following.setFocus(reasons.TabFocusReason if forward else reasons.BacktabFocusReason)
        return True


def _hand_on(vanishing: QWidget | None) -> bool:
    """A control that hides leaves the focus to the pane that it was in."""
    pane = vanishing if vanishing and not vanishing.isVisible() else None
    while pane := pane and pane.parentWidget():
        heir = pane
        while proxy := heir.focusProxy():
            heir = proxy
        if heir is not pane and heir.isVisible():
            heir.setFocus()
            return True
    return False


def _tab_stops(parent: QWidget) -> Iterator[QWidget]:
    children = (each for each in parent.children() if isinstance(each, QWidget))
    shown = (each for each in children if each.isVisible() and not each.isWindow())
    for child in sorted(shown, key=cmp_to_key(_reading_order)):
        takes_tab = child.focusPolicy() & Qt.FocusPolicy.TabFocus
        if takes_tab and child.isEnabled() and not child.focusProxy():
            yield child
        yield from _tab_stops(child)


def _reading_order(one: QWidget, other: QWidget) -> int:
    side_by_side = one.y() < other.geometry().bottom() and other.y() < one.geometry().bottom()
    return one.x() - other.x() if side_by_side else one.y() - other.y()
