"""Shows a diff, with tinted lines and coloured code."""

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit

from backscroll.text import clip
from backscroll.ui import theme
from backscroll.ui.transcript.code import inked_spans
from backscroll.ui.transcript.diff import HUNK, tint_of
from backscroll.ui.transcript.documents import units
from backscroll.ui.transcript.look import Look
from backscroll.ui.widgets.excerpt import printable

_SHOWN_CHARACTERS = 60_000  # the patch that is copied is whole
_COLOURED_LINES = 150


class DiffView(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Diff")
        self.setFont(theme.font(theme.DETAIL, mono=True))
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setObjectName("diff")
        self._shown = ""
        self._highlighter = _Highlighter(self)
        theme.current().changed.connect(self._highlighter.follow_theme)

    def show_diff(self, diff: str, language: str = "") -> None:
        if diff != self._shown:
            self._shown, self._highlighter.language = diff, language
            self.setPlainText(printable(clip(diff, _SHOWN_CHARACTERS)))


class _Highlighter(QSyntaxHighlighter):
    """A hunk is no whole program, so each line is coloured by itself."""

    def __init__(self, view: QPlainTextEdit) -> None:
        super().__init__(view.document())
        self.language = ""
        self.follow_theme()

    def follow_theme(self) -> None:
        self._inks = Look(theme.TEXT, 0).inks
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        ground, tint = QTextCharFormat(), tint_of(text)
        if tint is not None:
            ground.setBackground(tint)
            self.setFormat(0, self.currentBlock().length(), ground)
        if tint is HUNK or self.currentBlock().blockNumber() > _COLOURED_LINES:
            return
        for start, stop, ink in inked_spans(text[1:], self.language):
            style, first = QTextCharFormat(ground), units(text, start + 1)
            style.setForeground(self._inks[ink])
            self.setFormat(first, units(text, stop + 1) - first, style)
