"""Drives the thread pane as a user would."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from backscroll.ui.thread_pane.pane import ThreadPane
from backscroll.ui.transcript.documents import units
from tests.support.screen import PATIENCE_MS, thread_with_id, wait

LEFT = Qt.MouseButton.LeftButton


class Reader:
    def __init__(self, qtbot, state):
        self.qtbot, self.state = qtbot, state
        self.pane = ThreadPane(state)
        self.view = self.pane.transcript
        qtbot.addWidget(self.pane)
        self.pane.resize(700, 700)
        with qtbot.waitActive(self.pane):
            self.pane.show()
            self.pane.activateWindow()

    def open(self, rollout, words=(), position=None):
        """Open a thread once the scanner has all that was written of it."""
        self.state.library.nudge()
        self.pane.show_thread(thread_with_id(self.qtbot, self.state, rollout.id), words, position)
        self.view.setFocus()
        self.settle()

    def settle(self):
        def is_loaded():
            blocks = [block for block, _ in self.view.scroller.visible()]
            return blocks and all(map(self.view.sheets.is_ready, blocks))

        self.wait(is_loaded)

    def wait(self, condition):
        wait(self.qtbot, condition)

    @property
    def text(self):
        return self.view.visible_text()

    def sees(self, text):
        def check():
            assert text in self.text

        self.qtbot.waitUntil(check, timeout=PATIENCE_MS)
        self.settle()

    def place_of(self, text, end=False):
        """Give the point of the viewport at which a text begins, or ends."""
        self.sees(text)
        for block, y in self.view.scroller.visible():
            for part in self.view.sheets[block].parts:
                whole = part.document.toPlainText()
                if text in whole:
                    position = units(whole, whole.index(text) + len(text) * end)
                    paragraph = part.document.findBlock(position)
                    within = position - paragraph.position()
                    x = paragraph.layout().lineForTextPosition(within).cursorToX(within)[0]
                    left = self.view.left + part.origin.x()
                    return QPoint(left + round(x) + 1, y + part.y_of(position) + 6)
        raise AssertionError(f"{text!r} is split between parts")

    def has_in_view(self, text):
        return self.view.viewport().rect().contains(self.place_of(text))

    def click(self, text):
        self.qtbot.mouseClick(self.view.viewport(), LEFT, pos=self.place_of(text))

    def drag(self, start, stop):
        self.qtbot.mousePress(self.view.viewport(), LEFT, pos=start)
        self.qtbot.mouseMove(self.view.viewport(), stop)
        self.qtbot.mouseRelease(self.view.viewport(), LEFT, pos=stop)

    def press(self, *sequences):
        for sequence in sequences:
            self.qtbot.keySequence(QApplication.focusWidget(), sequence)
            self.settle()

    def choose(self, text, entry):
        """Choose from the menu of the block that shows a text."""
        block, _ = self.view.locate(self.place_of(text))
        button = self.view.menu_box(block).center()
        origin = QPoint(self.view.left, self.view.top_of(block))
        self.qtbot.mouseClick(self.view.viewport(), LEFT, pos=origin + button)
        menu = next(each for each in self.view.findChildren(QMenu) if each.isVisible())
        next(action for action in menu.actions() if action.text() == entry).trigger()
        menu.close()

    @property
    def clipboard(self):
        return QApplication.clipboard().text()
