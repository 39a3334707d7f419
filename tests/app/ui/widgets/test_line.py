import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from backscroll.ui import theme
from backscroll.ui.widgets.line import Line


@pytest.mark.parametrize("text", ["wide " * 80, "â\x80\x9cwide " * 80, "שלום " * 80])
def test_a_text_stays_in_its_box(text):
    blank = QImage(600, 20, QImage.Format.Format_RGB32)
    blank.fill(Qt.GlobalColor.white)
    image, box, beyond = blank.copy(), QRect(0, 0, 200, 20), QRect(202, 0, 398, 20)
    with QPainter(image) as painter:
        Line(painter, box, theme.TEXT).text(text, QColor("black"))
    assert image.copy(box) != blank.copy(box)
    assert image.copy(beyond) == blank.copy(beyond)
