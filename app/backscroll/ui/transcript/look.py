"""The fonts, colours and width that blocks are laid out with."""

from PySide6.QtGui import QColor, QFontMetrics

from backscroll.ui import theme
from backscroll.ui.transcript.code import Ink

_COLUMN_CHARACTERS = 104  # of a narrow letter, which makes about ninety of running text


class Look:
    def __init__(self, text_size: int, room: int) -> None:
        self.colours = colours = theme.colours()
        self.prose = theme.font(text_size)
        self.detail = theme.font(text_size - 2)
        self.strong = theme.font(text_size - 2, bold=True)
        self.mono = theme.font(text_size - 2, mono=True)
        column = QFontMetrics(self.prose).horizontalAdvance("x") * _COLUMN_CHARACTERS
        self.width = max(120, min(room, column))
        self.inks: dict[Ink, QColor] = {
            "keyword": colours.failure,
            "string": colours.success,
            "number": colours.warning,
            "comment": colours.muted,
            "name": colours.accent,
        }
