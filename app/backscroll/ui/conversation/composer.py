"""The box in which the user types a message."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from backscroll.ui.widgets.text_box import TextBox

_OWN_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Composer(TextBox):
    submitted = Signal()
    stop_requested = Signal()
    recall_requested = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Message", parent, least_lines=2, most_lines=8)
        self.setReadOnly(False)
        self.setPlaceholderText("Type a message. Enter sends it, and Shift+Enter starts a line.")

    def show_draft(self, draft: str) -> None:
        if draft != self.toPlainText():
            self.setPlainText(draft)
            self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        match event.key():
            case Qt.Key.Key_Return | Qt.Key.Key_Enter if not shifted:
                self.submitted.emit()
            case Qt.Key.Key_Escape:
                self.stop_requested.emit()
            case Qt.Key.Key_Up if self.document().isEmpty():
                self.recall_requested.emit()
            case _:
                super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        # Here Escape stops the turn and Ctrl+Enter sends, whatever they do elsewhere.
        claimed = isinstance(event, QKeyEvent) and event.key() in _OWN_KEYS
        if claimed and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)
