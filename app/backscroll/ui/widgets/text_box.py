"""Plain text in a box that is as tall as the text, up to a limit."""

import math
import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

_LONG_RUN = re.compile(r"(?<!\S)\S{2000}")
_BARE = """
QPlainTextEdit { background: transparent; border: 1px solid transparent; border-radius: 4px; }
QPlainTextEdit:focus { border-color: palette(accent); }
"""
_FRAMED = """
QPlainTextEdit { background: palette(base); border: 1px solid palette(mid); border-radius: 6px; }
QPlainTextEdit:focus { border-color: palette(accent); }
"""


class TextBox(QPlainTextEdit):
    def __init__(
        self,
        name: str,
        parent: QWidget,
        *,
        least_lines: int = 1,
        most_lines: int,
        bare: bool = False,
    ) -> None:
        super().__init__(parent, readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setStyleSheet(_BARE if bare else _FRAMED)
        if bare:
            self.document().setDocumentMargin(0)
        self._least_lines, self._most_lines = least_lines, most_lines
        self._shown = ""
        self._text_height = 0.0
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def sizeHint(self) -> QSize:
        least, most = self._lines(self._least_lines), self._lines(self._most_lines)
        return self._size_around(max(least, min(self._text_height, most)))

    def minimumSizeHint(self) -> QSize:
        return self._size_around(self._lines(self._least_lines))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()  # lines that wrap anew here raise no `documentSizeChanged`

    def show_text(self, text: str) -> None:
        if text == self._shown:
            return
        # Looking for a word's end takes Qt half a minute in a megabyte that has none.
        modes = QTextOption.WrapMode
        unbroken = _LONG_RUN.search(text)
        self.setWordWrapMode(modes.WrapAnywhere if unbroken else modes.WrapAtWordBoundaryOrAnywhere)
        self.setPlainText(text)
        self._shown = text
        self._fit()

    def _fit(self) -> None:
        if (height := self._height_of_text()) != self._text_height:
            self._text_height = height
            self.updateGeometry()

    def _height_of_text(self) -> float:
        height, block = 0.0, self.document().begin()
        while block.isValid() and height < self._lines(self._most_lines):
            self.blockBoundingRect(block)  # lays it out, even if it is not visible yet
            height += block.layout().boundingRect().height()
            block = block.next()
        return height

    def _lines(self, count: int) -> int:
        return count * (self.fontMetrics().lineSpacing() + 1)

    def _size_around(self, height: float) -> QSize:
        margins = 2 * (self.document().documentMargin() + self.frameWidth())
        return QSize(0, math.ceil(height + margins) + 2)
