"""Finds any action of the menus by its name, and shows its key."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QAction, QKeyEvent, QPainter
from PySide6.QtWidgets import QDialog, QLineEdit, QMenu, QVBoxLayout, QWidget

from backscroll.ui import theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.line import Line
from backscroll.ui.widgets.row_delegate import RowDelegate
from backscroll.ui.widgets.row_list import RowList

_SIZE = (520, 400)
_MARGIN = 16
_LIST_KEYS = (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_PageDown, Qt.Key.Key_PageUp)


class Entry(NamedTuple):
    action: QAction
    name: str
    menu: str
    shortcut: str
    unfolded: bool | None = None

    @property
    def key(self) -> str:
        return f"{self.menu}: {self.name}"

    @property
    def text(self) -> str:
        unavailable = "" if self.action.isEnabled() else "unavailable"
        return ", ".join(filter(None, (self.name, self.menu, self.shortcut, unavailable)))

    @property
    def tip(self) -> str:
        return ""


class _EntryDelegate(RowDelegate[Entry]):
    def row_height(self) -> int:
        return theme.scaled(30)

    def paint_row(self, painter: QPainter, box: QRect, row: Entry) -> None:
        colours = theme.colours()
        line = Line(painter, box.adjusted(18, 0, -14, 0), theme.CONTROL)
        line.last_text(row.shortcut, colours.muted)
        line.text(row.name, colours.text if row.action.isEnabled() else colours.faint)
        line.text(row.menu, colours.muted)


class Palette(QDialog):
    def __init__(self, menus: Iterable[QMenu], window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Find an action")
        self._entries = [entry for menu in menus for entry in _entries_of(menu)]
        self.field = QLineEdit(placeholderText="Type the name of an action")
        self.field.setAccessibleName("Name of an action")
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._narrow)
        self.field.returnPressed.connect(self._run)
        self.list = RowList(_EntryDelegate(), "Actions")
        self.list.setObjectName("threads")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.picked.connect(self._run)
        layout = QVBoxLayout(self)
        layout.addWidget(self.field)
        layout.addWidget(self.list)
        width, height = map(theme.scaled, _SIZE)
        self.resize(min(width, window.width() - 2 * _MARGIN), min(height, window.height()))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 3 * _MARGIN)))
        self._narrow("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QCoreApplication.sendEvent(self.list, event)
        return False

    def _narrow(self, text: str) -> None:
        typed = text.casefold().strip()
        found = [
            entry
            for entry in self._entries
            if all(word in entry.key.casefold() for word in typed.split())
        ]
        found.sort(
            key=lambda each: (
                not each.action.isEnabled(),
                not each.name.casefold().startswith(typed),
            )
        )
        self.list.set_rows(found)
        self.list.mark(found[0].key if found else None)
        self.list.scrollToTop()

    def _run(self) -> None:
        if (entry := self.list.current) and entry.action.isEnabled():
            self.accept()
            entry.action.trigger()


def _entries_of(menu: QMenu) -> Iterator[Entry]:
    menu.aboutToShow.emit()  # some menus fill in only then
    for action in menu.actions():
        if isinstance(below := action.menu(), QMenu):
            yield from _entries_of(below)
        elif action.isVisible() and action.text():
            title = controls.name_of(menu.menuAction())
            yield Entry(action, controls.name_of(action), title, controls.keys_of(action))
