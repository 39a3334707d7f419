"""The reply that is not in the transcript yet, drawn as the transcript will draw it."""

import math
import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QTextEdit, QWidget

from backscroll.ui import theme
from backscroll.ui.transcript.look import Look
from backscroll.ui.transcript.markdown import Markdown
from backscroll.ui.widgets.excerpt import printable

_HEIGHT = 220
_STREAMED_CHARACTERS = 3000
_FENCE = re.compile(r"^ *```.*\n", re.MULTILINE)


def tail_of(text: str) -> str:
    """Give the end of a growing reply, so that a frame costs the same however long it gets."""
    if (start := len(text) - _STREAMED_CHARACTERS) <= 0:
        return text
    start = text.find("\n", start, start + _STREAMED_CHARACTERS // 2) + 1 or start
    fences = _FENCE.findall(text, 0, start)
    return (fences[-1] if len(fences) % 2 else "") + text[start:]


class Reply(QTextEdit):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Reply")
        self.setStyleSheet("QTextEdit { background: transparent; border: 0; }")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self._text = ""
        self._markdown: Markdown | None = None
        self._following = False
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._follow)
        bar.actionTriggered.connect(self._heed_scrolling)
        theme.current().changed.connect(self._render)

    def show_text(self, text: str, *, streaming: bool) -> None:
        """A streaming text is followed at its end, until the user scrolls away."""
        text = tail_of(text) if streaming else text
        if text != self._text:
            self._following = streaming and (self._following or not self._text)
            self._text = text
            self._render()

    def sizeHint(self) -> QSize:
        return QSize(0, min(math.ceil(self.document().size().height()) + 2, _HEIGHT))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._markdown:
            with QPainter(self.viewport()) as painter:
                painter.translate(0, -self.verticalScrollBar().value())
                for box, colour in self._markdown.grounds():
                    painter.fillRect(box, colour)
        super().paintEvent(event)

    def _render(self) -> None:
        position = self.verticalScrollBar().value()
        markdown = Markdown(printable(self._text), Look(theme.TEXT, self.width()))
        self.setDocument(markdown)
        self._markdown = markdown  # only now may the previous one go
        markdown.documentLayout().documentSizeChanged.connect(self.updateGeometry)
        self.updateGeometry()
        self.verticalScrollBar().setValue(position)
        self._follow()

    def _follow(self) -> None:
        if self._following:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _heed_scrolling(self) -> None:
        bar = self.verticalScrollBar()
        self._following = bar.sliderPosition() == bar.maximum()
