"""The bar under the list: what to do with the selection, how far that has got, and Undo."""

import threading
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from backscroll.text import counted
from backscroll.ui import background
from backscroll.ui.organise.batches import Batch, Outcome, Undo
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.excerpt import one_line
from backscroll.ui.widgets.flow import FlowLayout
from backscroll.ui.widgets.text_box import TextBox
from backscroll.ui.window_state import WindowState

_FAILURE_LINES = 5


class BatchBar(QFrame):
    """It runs one batch at a time."""

    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self.setObjectName("batch")
        self.setAccessibleName("Selected threads")
        self._state = state
        self._stop: threading.Event | None = None  # while a batch runs
        self._undo: Undo | None = None
        self.undo = controls.action(self, "&Undo", self._take_back, ["Ctrl+Z"])
        self.undo.setEnabled(False)
        self.selected = controls.label(role="heading")
        self.message = controls.label(wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.failures = TextBox("Threads that failed", self, most_lines=_FAILURE_LINES)
        self.cancel_button = QPushButton("Cancel", flat=True)
        self.cancel_button.clicked.connect(self.cancel)
        self.undo_button = _ActionButton(self.undo, self)
        self.close_button = controls.icon_button("close", "Close the message")
        self.close_button.clicked.connect(self._hide_report)
        self._lay_out()
        self._hide_report()

    def offer(self, actions: Iterable[QAction]) -> None:
        for action in actions:
            self._offers.addWidget(_ActionButton(action, self._selection))

    def show_selection(self, count: int) -> None:
        self.selected.setText(f"{count:,} selected")
        self._selection.setVisible(count > 1)
        self._fit()

    def run(self, batch: Batch, count: int, doing: str, done: str) -> None:
        """`doing` and `done` are verbs such as "Keeping" and "Kept"."""
        if self._stop:
            self._state.tell("Wait for the threads that are under way, or cancel them.")
            return
        stop = threading.Event()

        def progress(number: int) -> bool:
            background.post(self, partial(self.progress.setValue, number))
            return not stop.is_set()

        self._stop = stop
        self.progress.setRange(0, count)
        self.progress.setValue(0)
        self._report(f"{doing} {counted(count, 'thread')}…")
        finish = partial(self._finish, count, done)
        background.run(self, partial(batch, progress), finish, self._fail)

    def offer_undo(self, undo: Undo) -> None:
        """Let Undo take back something done to one thread, in place of the latest batch."""
        if not self._stop:
            self._undo = undo
            self.undo.setEnabled(True)
            self._hide_report()

    def cancel(self) -> None:
        """The thread that is under way is finished first."""
        if self._stop:
            self._stop.set()

    def _finish(self, count: int, done: str, outcome: Outcome) -> None:
        self._stop = None
        share = "" if outcome.done == count else f"{outcome.done:,} of "
        text = f"{done} {share}{counted(count, 'thread')}."
        if outcome.failures:
            text += f" {len(outcome.failures):,} failed:"
        elif share:
            text += " Cancelled."
        named = (f"{one_line(thread.title)[:60]}: {cause}" for thread, cause in outcome.failures)
        self._report(text, outcome.undo if outcome.done else None, "\n".join(named))
        self._state.refresh()

    def _fail(self, error: Exception) -> None:
        self._stop = None
        self._hide_report()
        self._state.complain(error)
        self._state.refresh()

    def _take_back(self) -> None:
        def finish(_: object) -> None:
            self._stop = None
            self._hide_report()
            self._state.tell("Undone.")
            self._state.refresh()

        if undo := self._undo:
            self._stop = threading.Event()
            self.progress.setRange(0, 0)
            self._report("Undoing…")
            self.cancel_button.hide()
            background.run(self, undo, finish, self._fail)

    def _report(self, text: str, undo: Undo | None = None, failures: str = "") -> None:
        self._undo, is_running = undo, self._stop is not None
        self.undo.setEnabled(undo is not None)
        self.message.setText(text)
        self.failures.show_text(failures)
        self.failures.setVisible(bool(failures))
        self.progress.setVisible(is_running)
        self.cancel_button.setVisible(is_running)
        self.close_button.setVisible(not is_running)
        self._reporting.show()
        self._fit()

    def _hide_report(self) -> None:
        """Undo stays in the menu."""
        self._reporting.hide()
        self._fit()

    def _fit(self) -> None:
        self.setVisible(not (self._selection.isHidden() and self._reporting.isHidden()))

    def _lay_out(self) -> None:
        self._selection, self._reporting = QWidget(), QWidget()
        self._offers = FlowLayout(self._selection, spacing=0)
        self.selected.setContentsMargins(0, 0, 4, 0)
        self._offers.addWidget(self.selected)
        line = QHBoxLayout()
        line.addWidget(self.message, 1)
        for button in (self.cancel_button, self.undo_button, self.close_button):
            line.addWidget(button)
        report = QVBoxLayout(self._reporting)
        report.setContentsMargins(0, 0, 0, 0)
        report.addLayout(line)
        report.addWidget(self.progress)
        report.addWidget(self.failures)
        column = QVBoxLayout(self)
        column.setContentsMargins(18, 6, 8, 6)
        column.addWidget(self._selection)
        column.addWidget(self._reporting)
        self._selection.hide()


class _ActionButton(QPushButton):
    """It has the first word of an action's name, and is there while that is enabled."""

    def __init__(self, action: QAction, parent: QWidget) -> None:
        super().__init__(parent, flat=True)
        self._action = action
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setText(controls.name_of(self._action).split()[0])
        self.setVisible(self._action.isEnabled())
