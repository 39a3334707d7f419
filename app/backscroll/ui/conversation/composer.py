"""The box in which the user types a message."""

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHideEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QWidget

from backscroll.resume import mentions
from backscroll.ui.conversation import pictures
from backscroll.ui.conversation.mention_list import MentionList
from backscroll.ui.widgets.text_box import TextBox

_OWN_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Composer(TextBox):
    submitted = Signal()
    stop_requested = Signal()
    recall_requested = Signal()
    picture_pasted = Signal(object)  # a `QImage`, or the path of a file

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Message", parent, least_lines=2, most_lines=8)
        self.setReadOnly(False)
        self.setPlaceholderText("Type a message. Enter sends it, and @ names a file.")
        self.setAccessibleDescription("Enter sends it, and Shift+Enter starts a line.")
        self.files = MentionList(self)
        self.files.chosen.connect(self._mention)
        self.cursorPositionChanged.connect(self._follow_cursor)

    def show_draft(self, draft: str) -> None:
        if draft != self.toPlainText():
            self.setPlainText(draft)
            self.moveCursor(QTextCursor.MoveOperation.End)
            self.files.follow(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        picked = self.files.picked
        match event.key():
            case Qt.Key.Key_Return | Qt.Key.Key_Enter | Qt.Key.Key_Tab if picked and not shifted:
                self._mention(picked)
            case Qt.Key.Key_Up | Qt.Key.Key_Down if self.files.isVisible():
                self.files.step(1 if event.key() == Qt.Key.Key_Down else -1)
            case Qt.Key.Key_Escape if self.files.isVisible():
                self.files.follow(None)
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

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return not (forwards and self.files.picked) and super().focusNextPrevChild(forwards)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.files.follow(None)
        super().focusOutEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.files.follow(None)
        super().hideEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return bool(pictures.held_by(source)) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        held = pictures.held_by(source)
        for each in held:
            self.picture_pasted.emit(each)
        if not held:
            super().insertFromMimeData(source)

    def _begun(self) -> str | None:
        cursor = self.textCursor()
        cursor.clearSelection()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, cursor.MoveMode.KeepAnchor)
        return mentions.begun_in(cursor.selectedText())

    def _follow_cursor(self) -> None:
        self.files.follow(self._begun())

    def _mention(self, path: str) -> None:
        cursor = self.textCursor()
        cursor.clearSelection()
        cursor.beginEditBlock()
        for _ in f"@{self._begun() or ''}":
            cursor.deletePreviousChar()
        cursor.insertText(mentions.mention_of(path))
        cursor.endEditBlock()
        self.setTextCursor(cursor)
