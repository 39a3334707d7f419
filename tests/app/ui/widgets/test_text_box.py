import pytest
from PySide6.QtWidgets import QVBoxLayout, QWidget

from backscroll.ui.widgets.text_box import TextBox
from tests.support.screen import wait

TEXT = "the upstream model worker crashed again"


@pytest.fixture
def parent(qtbot):
    qtbot.addWidget(parent := QWidget())
    return parent


@pytest.fixture
def box(parent):
    column = QVBoxLayout(parent)
    column.addWidget(box := TextBox("Error", parent, most_lines=3))
    column.addStretch()
    box.show_text(TEXT)
    return box


def give_width(box, share_of_text):
    box.window().resize(round(share_of_text * box.fontMetrics().horizontalAdvance(TEXT)), 400)
    box.window().show()


def shows_whole(box, lines):
    return box.document().lineCount() == lines and box.verticalScrollBar().maximum() == 0


def test_text_that_was_set_while_hidden_is_shown_whole(qtbot, box):
    give_width(box, 0.9)
    wait(qtbot, lambda: shows_whole(box, lines=2))


def test_the_height_follows_the_width(qtbot, box):
    give_width(box, 2)
    wait(qtbot, lambda: shows_whole(box, lines=1))
    height = box.height()
    give_width(box, 0.9)
    wait(qtbot, lambda: shows_whole(box, lines=2))
    give_width(box, 2)
    wait(qtbot, lambda: box.height() == height)
