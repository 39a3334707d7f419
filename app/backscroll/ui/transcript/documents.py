"""Small text documents that load nothing."""

from collections.abc import Iterable, Iterator
from typing import cast

from PySide6.QtCore import QRectF, QRegularExpression, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextLine,
    QTextOption,
)

from backscroll.ui.transcript.diff import tint_of


class Document(QTextDocument):
    def __init__(self, font: QFont, text: str = "") -> None:
        super().__init__()
        self.setUndoRedoEnabled(False)
        self.setDocumentMargin(0)
        self.setDefaultFont(font)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(32)
        self.setDefaultTextOption(option)
        self.setPlainText(text)

    def loadResource(self, type: int, name: QUrl | str) -> None:
        return None

    def blocks(self) -> Iterator[QTextBlock]:
        block = self.begin()
        while block.isValid():
            yield block
            block = block.next()

    def cursor(self, start: int, stop: int) -> QTextCursor:
        last = self.characterCount() - 1
        cursor = QTextCursor(self)
        cursor.setPosition(min(start, last))
        cursor.setPosition(min(stop, last), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def boxes(self, start: int, stop: int) -> Iterator[QRectF]:
        """Yield the area that a stretch of text covers on each of its lines."""
        while start < stop and (block := self.findBlock(start)).isValid():
            corner = self.documentLayout().blockBoundingRect(block).topLeft()
            within = start - block.position()
            line = block.layout().lineForTextPosition(within)
            if not line.isValid():
                return
            end = min(stop - block.position(), line.textStart() + line.textLength())
            left, right = sorted(_x_of(line, position) for position in (within, end))
            yield QRectF(left, line.y(), right - left, line.height()).translated(corner)
            start = block.position() + max(end, within + 1)

    def x_at(self, position: int) -> float:
        block = self.findBlock(position)
        left = self.documentLayout().blockBoundingRect(block).left()
        line = block.layout().lineForTextPosition(position - block.position())
        return left + _x_of(line, position - block.position()) if line.isValid() else left

    def append(self, text: str, font: QFont, colour: QColor) -> None:
        style = inked(colour)
        style.setFont(font)
        end = self.characterCount()
        self.cursor(end, end).insertText(text, style)

    def colour_phrase(self, pattern: str, colour: QColor) -> None:
        self.find(QRegularExpression(pattern)).mergeCharFormat(inked(colour))

    def tint_diff(self, blocks: Iterable[QTextBlock]) -> None:
        for block in blocks:
            if (tint := tint_of(block.text())) is not None:
                style = QTextBlockFormat()
                style.setBackground(tint)
                QTextCursor(block).mergeBlockFormat(style)


def _x_of(line: QTextLine, position: int) -> float:
    return cast("tuple[float, int]", line.cursorToX(position))[0]


def inked(colour: QColor) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(colour)
    return style


def units(text: str, index: int) -> int:
    """Turn an index into a document position, which counts UTF-16 units."""
    return index if text.isascii() else len(text[:index].encode("utf-16-le", "replace")) // 2
