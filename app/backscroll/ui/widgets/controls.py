"""Small pieces that every pane builds with."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QLabel, QToolButton, QTreeWidget, QWidget

from backscroll.ui import icons


class GrowingDialog(QDialog):
    """Makes room for wrapped text that appears later. Qt would squash the fields instead."""

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() is QEvent.Type.LayoutRequest and self.isVisible():
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        return handled


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes its text for HTML. `theme` lists the roles."""
    result = QLabel(wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    result.setText(text)
    result.setProperty("role", role)
    return result


def tooltip(text: str) -> str:
    """Tooltips have no plain mode, so escape the text."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def icon_button(icon: str, name: str, parent: QWidget | None = None) -> QToolButton:
    button = QToolButton(parent, autoRaise=True)
    button.setIcon(icons.icon(icon))
    button.setToolTip(name)
    button.setAccessibleName(name)
    return button


def action_button(action: QAction) -> QToolButton:
    """A button that shows an action's icon, and names it with its key."""
    button = QToolButton(autoRaise=True)
    action.setToolTip(" · ".join(filter(None, (name_of(action), keys_of(action, most=1)))))
    button.setDefaultAction(action)
    button.setAccessibleName(name_of(action))
    return button


def name_of(action: QAction) -> str:
    return action.iconText().rstrip("…")


def keys_of(action: QAction, most: int = 2) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return ", ".join(key.toString(native) for key in action.shortcuts()[:most])


def table(name: str, columns: Sequence[str]) -> QTreeWidget:
    """A flat list whose first column takes the room that the others leave."""
    result = QTreeWidget()
    result.setRootIsDecorated(False)
    result.setAccessibleName(name)
    result.setHeaderLabels(columns)
    header = result.header()
    header.setStretchLastSection(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return result


def action(
    parent: QObject,
    text: str,
    slot: Callable[[], object],
    keys: Sequence[str | QKeySequence.StandardKey] = (),
) -> QAction:
    result = QAction(text, parent)
    result.setShortcuts([QKeySequence(key) for key in keys])
    result.triggered.connect(lambda: slot())
    return result
