"""Plain text in a box that is as tall as the text, up to a limit."""

import re

from PySide6.QtGui import QTextCursor, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QWidget

_LONG_RUN = re.compile(r"(?<!\S)\S{2000}")
_BARE = "QPlainTextEdit { background: transparent; border: 0; }"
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
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def show_text(self, text: str) -> None:
        """Text that only grew is appended, which keeps the selection and follows the end."""
        if text == self._shown:
            return
        # Looking for a word's end takes Qt half a minute in a megabyte that has none.
        modes = QTextOption.WrapMode
        unbroken = _LONG_RUN.search(text)
        self.setWordWrapMode(modes.WrapAnywhere if unbroken else modes.WrapAtWordBoundaryOrAnywhere)
        if self._shown and text.startswith(self._shown):
            self._append(text[len(self._shown) :])
        else:
            self.setPlainText(text)
        self._shown = text

    def _append(self, text: str) -> None:
        bar = self.verticalScrollBar()
        following = bar.value() == bar.maximum()
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(text)
        if following:
            bar.setValue(bar.maximum())

    def _fit(self) -> None:
        # A plain text layout measures its height in lines.
        lines = round(self.document().size().height())
        lines = max(self._least_lines, min(lines, self._most_lines))
        margins = self.contentsMargins()
        around = 2 * round(self.document().documentMargin()) + margins.top() + margins.bottom()
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + around + 2)
