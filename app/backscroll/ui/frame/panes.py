"""Shows three panes side by side, or as many as there is room for."""

from enum import IntEnum

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from backscroll.ui import theme

SCOPES_WIDTH = 216
LIST_WIDTH = 400  # a row holds a project of 16 characters and a branch of 24

_ROOM_FOR_THREE = 1120
_ROOM_FOR_TWO = 840
_LEAST_WIDTHS = (140, 260, 440)
_WIDE = 1240  # of what the window has beyond this, the scopes and the list take a share
_SCOPES_SHARE, _LIST_SHARE = 0.1, 0.2


class Pane(IntEnum):
    SCOPES = 0
    LIST = 1
    MAIN = 2


class Panes(QSplitter):
    arranged = Signal()

    def __init__(self, scopes: QWidget, threads: QWidget, main: QWidget) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self.setObjectName("panes")
        self.wants_scopes = True  # where there is room for all three
        self.scopes_width = theme.scaled(SCOPES_WIDTH)  # these two without their shares
        self.list_width = theme.scaled(LIST_WIDTH)
        self._main_need = 0
        self._panes = (scopes, threads, main)
        self._front = Pane.LIST  # where room is short, this one stays
        self._shown = list(Pane)
        for pane, least in zip(self._panes, _LEAST_WIDTHS, strict=True):
            pane.setMinimumWidth(least)
            self.addWidget(pane)
        self.splitterMoved.connect(self._keep_widths)

    def shows(self, pane: Pane) -> bool:
        return pane in self._shown

    def bring(self, pane: Pane) -> None:
        """Show a pane, in place of another if need be."""
        self._front = pane
        self.wants_scopes |= pane is Pane.SCOPES and self._room == len(Pane)
        self._arrange()

    def focus(self, pane: Pane) -> None:
        self.bring(pane)
        self._panes[pane].setFocus(Qt.FocusReason.ShortcutFocusReason)

    def make_room(self, main_width: int) -> None:
        """The scopes step aside while they would leave the main pane less, unless asked for."""
        self._main_need = main_width
        self.bring(Pane.MAIN if self._front is Pane.SCOPES else self._front)

    def toggle_scopes(self) -> None:
        if not self.shows(Pane.SCOPES):
            self.focus(Pane.SCOPES)
            return
        if self._room == len(Pane):
            self.wants_scopes = False
        self.bring(Pane.LIST)

    def minimumSizeHint(self) -> QSize:
        """Panes give way, so their widths must not add up to the window's least."""
        return QSize(_LEAST_WIDTHS[Pane.MAIN], super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        focused = self.window().focusWidget()
        for pane in self._shown:
            if focused and self._panes[pane].isAncestorOf(focused):
                self._front = pane
        self._arrange()

    @property
    def _room(self) -> int:
        """How many panes fit."""
        width = self.width()
        return 1 + (width >= theme.scaled(_ROOM_FOR_TWO)) + (width >= theme.scaled(_ROOM_FOR_THREE))

    def _share(self, fraction: float) -> int:
        return max(0, round((self.width() - theme.scaled(_WIDE)) * fraction))

    def _wanted_widths(self) -> tuple[int, int]:
        return (
            self.scopes_width + self._share(_SCOPES_SHARE),
            self.list_width + self._share(_LIST_SHARE),
        )

    def _fitting(self) -> list[Pane]:
        if self._room == 1:
            return [self._front]
        if self._room == 2 and self._front is Pane.SCOPES:
            return [Pane.SCOPES, Pane.LIST]
        left_over = self.width() - sum(self._wanted_widths()) - 2 * self.handleWidth()
        step_aside = self._main_need > max(0, left_over) and self._front is not Pane.SCOPES
        with_scopes = self._room == 3 and self.wants_scopes and not step_aside
        return list(Pane) if with_scopes else [Pane.LIST, Pane.MAIN]

    def _arrange(self) -> None:
        before, self._shown = self._shown, self._fitting()
        focused = self.window().focusWidget()
        for pane in self._shown:
            self._panes[pane].show()
        for pane in set(Pane).difference(self._shown):
            if focused and self._panes[pane].isAncestorOf(focused):
                self._panes[self._front if self.shows(self._front) else Pane.LIST].setFocus()
            self._panes[pane].hide()
        wanted = (*self._wanted_widths(), 0)
        widths = [width * self.shows(pane) for pane, width in zip(Pane, wanted, strict=True)]
        last = self._shown[-1]
        widths[last] = max(1, self.width() - sum(widths[:last]) - len(self._shown) + 1)
        self.setSizes(widths)
        if before != self._shown:
            self.arranged.emit()

    def _keep_widths(self) -> None:
        scopes, threads, _ = self.sizes()
        if self.shows(Pane.SCOPES):
            self.scopes_width = scopes - self._share(_SCOPES_SHARE)
        if self.shows(Pane.MAIN):
            self.list_width = threads - self._share(_LIST_SHARE)
