"""One-line widgets that give way, with an ellipsis, when the pane is narrow."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLabel, QSizePolicy

from backscroll.ui import theme
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.line import Line

_ICON = 14
_AROUND = 4


class Title(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setFont(theme.font(theme.TITLE, bold=True))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(self, text: str) -> None:
        self.setText(one_line(text))
        self.setToolTip(controls.tooltip(self.text()))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            line = Line(painter, self.rect(), theme.TITLE, bold=True)
            line.text(self.text(), theme.colours().text)


class Fact(QAbstractButton):
    """An icon and a few words that lead somewhere. It hides while it has none."""

    def __init__(self, icon: str, *, is_link: bool = False) -> None:
        super().__init__()
        self.words = ""  # not the button's text, in which an ampersand would make a shortcut
        self._icon, self._is_link = icon, is_link
        self.setFont(theme.font(theme.DETAIL))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.hide()

    def show_words(self, words: str, hint: str = "") -> None:
        self.words = one_line(words)
        self.setAccessibleName(self.words)
        self.setToolTip(controls.tooltip(hint[:1000]))
        self.setVisible(bool(self.words))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint() + QSize(self.fontMetrics().horizontalAdvance(self.words), 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.scaled(_ICON) + 3 * _AROUND + 2, self.fontMetrics().height() + _AROUND)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        colour = colours.accent if self._is_link else colours.muted
        with QPainter(self) as painter:
            if self.underMouse() or self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(colours.accent if self.hasFocus() else colours.hover)
                painter.setBrush(colours.hover)
                painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
            line = Line(painter, self.rect().adjusted(_AROUND, 0, -_AROUND, 0), theme.DETAIL)
            line.icon(self._icon, colour, _ICON)
            line.text(self.words, colour, elide=Qt.TextElideMode.ElideMiddle)
