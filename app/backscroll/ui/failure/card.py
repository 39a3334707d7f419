"""The card above a transcript that says why a turn failed, and expands to the inspector."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from backscroll.sharing import report
from backscroll.ui import background, icons, theme
from backscroll.ui.failure.evidence import ElidedLabel, Evidence, StateMark
from backscroll.ui.failure.pages import shortened
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.flow import FlowLayout
from backscroll.ui.widgets.text_box import TextBox
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Cause, State, Thread
from backscroll_scanner.snapshot import Snapshot

if TYPE_CHECKING:
    from backscroll.ui.failure.inspector import Inspector
    from backscroll.ui.failure.reminder_button import ReminderButton

_ERROR_LINES = 3


class FailureCard(QFrame):
    jump_requested = Signal(int)
    resume_requested = Signal()
    handover_requested = Signal()
    covering = Signal(bool)  # whether the inspector takes the transcript's place

    def __init__(self, state: WindowState, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Failure")
        self._state = state
        self._loading = background.Latest(self)
        self._thread: Thread | None = None
        self._position: int | None = None  # of an earlier failure that the user asked for
        self._expanded = False
        self._brief = False
        self._folded = False  # to one line
        self._is_cramped = False
        self._is_covering = False
        self.snapshot: Snapshot | None = None
        self.inspector: Inspector | None = None
        self.reminder_button: ReminderButton | None = None  # built for the first limit

        self.mark = StateMark()
        self.heading = controls.label(role="heading")
        self.explanation = ElidedLabel()
        self.error = TextBox("Exact error", self, most_lines=_ERROR_LINES)
        self.evidence = Evidence()
        self.handover_button = QPushButton("Continue in another agent…")
        self.handover_button.clicked.connect(self.handover_requested)
        self.inspect_button = _button("Inspect", self.toggle_inspector)
        self.jump_button = _button("Jump", self._jump_to_end, "Go to where the turn ended")
        self.copy_button = _button(
            "Copy report", self.copy_report, "As Markdown, with secrets masked"
        )
        self.resume_button = _button("Resume", self.resume_requested.emit)
        self.dismiss_button = _button("Dismiss", self._dismiss)
        self.fold_button = controls.icon_button("chevron-up", "Fold or unfold the failure")
        self.fold_button.clicked.connect(self.toggle_fold)
        self._lay_out()
        self.hide()

    def set_thread(self, thread: Thread | None) -> None:
        before, self._thread = self._thread, thread
        if thread is None or before is None or thread.key != before.key:
            self._position, self._expanded = None, False
            self._folded = self._is_cramped
            self._take(None)
        elif (thread.revision, thread.state) == (before.revision, before.state):
            self._present()
            return
        self._load()

    def set_brief(self, brief: bool) -> None:
        """Leave out the details, to make room for a conversation."""
        if brief != self._brief:
            self._brief, self._expanded = brief, False
            self._present()

    def set_cramped(self, is_cramped: bool) -> None:
        """In a low pane the card begins as one line."""
        if is_cramped != self._is_cramped:
            self._is_cramped = is_cramped
            self._folded = is_cramped and not self._expanded
            self._present()

    def fold(self) -> None:
        """Shrink to one line, unless the inspector is open."""
        if self.snapshot and not (self._folded or self._expanded):
            self.toggle_fold()

    def toggle_fold(self) -> None:
        self._folded, self._expanded = not self._folded, False
        self._present()

    def inspect(self, position: int | None = None) -> None:
        """Open the inspector on the turn that the error at `position` ended, or on the last."""
        self._position, self._expanded, self._folded = position, True, False
        self._load()

    def toggle_inspector(self) -> None:
        self._expanded, self._folded = self.snapshot is not None and not self._expanded, False
        self._present()

    def close_inspector(self) -> None:
        """It opens again as it was left."""
        if self._expanded:
            self._expanded, self._folded = False, self._is_cramped
            self._present()

    def copy_report(self) -> None:
        if self._thread and self.snapshot:
            write = partial(report.failure_report, self._thread, self.snapshot)
            background.run(self, write, self._put_on_clipboard, self._state.complain)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._expanded:
            self.close_inspector()
        else:
            super().keyPressEvent(event)

    def _load(self) -> None:
        thread, position = self._thread, self._position
        if thread is None or (position is None and thread.cause is None):
            self._loading.cancel()
            self._take(None)
            return
        load = partial(self._state.library.snapshot, thread, position)
        self._loading.run(load, self._take_loaded, self._state.complain)

    def _take_loaded(self, snapshot: Snapshot | None) -> None:
        if snapshot is None and self._position is not None:
            self._close_earlier()
        else:
            self._take(snapshot)

    def _take(self, snapshot: Snapshot | None) -> None:
        if snapshot != self.snapshot:
            self.snapshot = snapshot
            if self.inspector:
                self._cover(False)
                self.inspector.hide()
                self.inspector.deleteLater()
                self.inspector = None
            if snapshot:
                self.error.show_text(shortened(snapshot.message).strip())
                self.evidence.show_snapshot(snapshot)
        if snapshot is None:
            self._expanded = False
        self._present()

    # What is shown

    @property
    def _is_earlier(self) -> bool:
        return bool(self.snapshot and self.snapshot.earlier)

    def _present(self) -> None:
        thread, snapshot = self._thread, self.snapshot
        silent = thread is not None and thread.silent and thread.state is State.COMPLETED
        dismissed = bool(thread and thread.dismissed) and not self._is_earlier
        if snapshot:
            self._present_heading(snapshot, dismissed)
        elif silent:
            self._dress("card", "info", "muted")
            self.explanation.show_text(report.NO_REPLY)
        unfolded = snapshot is not None and not self._folded
        detailed = unfolded and (self._expanded or not (dismissed or self._brief))
        self.heading.setVisible(snapshot is not None)
        self.error.setVisible(detailed and bool(snapshot and snapshot.message))
        self.evidence.setVisible(detailed and not self._expanded)
        self._buttons.setVisible(unfolded)
        self.fold_button.setVisible(snapshot is not None)
        self.fold_button.setIcon(icons.icon("chevron-up" if unfolded else "chevron-down"))
        self.resume_button.setVisible(not (self._is_earlier or self._brief))
        self._present_limit()
        self.setVisible(snapshot is not None or silent)
        self._present_inspector()

    def _present_heading(self, snapshot: Snapshot, dismissed: bool) -> None:
        failed = snapshot.cause.state is State.FAILED
        pressing = failed and not (dismissed or snapshot.recovered)
        icon = "failed" if failed else "interrupted"
        tinted = pressing and not self._expanded  # a whole pane of red is hard to read
        self._dress("alert" if tinted else "card", icon, "failure" if pressing else "muted")
        self.heading.setText(report.headline(snapshot))
        self.explanation.show_text("Dismissed." if dismissed else report.explanation(snapshot))
        undo = "Undo dismissal" if dismissed else "Dismiss"
        self.dismiss_button.setText("Close" if self._is_earlier else undo)

    def _present_limit(self) -> None:
        thread, snapshot = self._thread, None if self._is_earlier else self.snapshot
        is_used_up = snapshot is not None and snapshot.cause is Cause.USAGE_LIMIT
        self.handover_button.setVisible(is_used_up and not self._brief)
        resets_at = (snapshot and snapshot.resets_at) or 0
        if thread and resets_at > time.time():
            if self.reminder_button is None:
                from backscroll.ui.failure.reminder_button import ReminderButton

                self.reminder_button = ReminderButton(self._state)
                self._top.insertWidget(self._top.indexOf(self.fold_button), self.reminder_button)
            self.reminder_button.set_limit(thread.key, resets_at)
            self.reminder_button.show()
        elif self.reminder_button:
            self.reminder_button.hide()

    def _present_inspector(self) -> None:
        if self._expanded and self.snapshot and self.inspector is None:
            from backscroll.ui.failure.inspector import Inspector

            self.inspector = Inspector(self.snapshot, self)
            self.inspector.jump_requested.connect(self._jump)
            self._column.addWidget(self.inspector, 1)
        covers = self._expanded and self.inspector is not None
        policy = QSizePolicy.Policy
        self.setSizePolicy(policy.Preferred, policy.Expanding if covers else policy.Maximum)
        if self.inspector and covers:
            self.inspector.show()
        self._cover(covers)
        if self.inspector and not covers:
            self.inspector.hide()
        self.inspect_button.setText("Collapse" if self._expanded else "Inspect")

    def _cover(self, covers: bool) -> None:
        """Call it while the inspector is in view, so that the focus can pass to it or from it."""
        if covers != self._is_covering:
            self._is_covering = covers
            self.covering.emit(covers)

    def _dress(self, role: str, icon: str, colour: str) -> None:
        self.mark.show_icon(icons.icon(icon, colour))
        if self.property("role") != role:
            self.setProperty("role", role)
            self.style().polish(self)

    def _lay_out(self) -> None:
        self.error.setFont(theme.font(theme.DETAIL, mono=True))
        top = self._top = QHBoxLayout()
        top.addWidget(self.mark)
        top.addWidget(self.heading)
        top.addWidget(self.explanation, 1)
        top.addWidget(self.fold_button)
        self._buttons = QWidget()
        row = FlowLayout(self._buttons)
        row.addWidget(self.handover_button)
        for button in (self.inspect_button, self.jump_button, self.copy_button, self.resume_button):
            row.addWidget(button)
        row.addWidget(self.dismiss_button)
        self._column = QVBoxLayout(self)
        self._column.setSpacing(6)
        self._column.setContentsMargins(12, 6, 8, 6)
        self._column.addLayout(top)
        for part in (self.error, self.evidence, self._buttons):
            self._column.addWidget(part)

    # What the buttons do

    def _jump_to_end(self) -> None:
        if self.snapshot:
            self._jump(self.snapshot.position)

    def _jump(self, position: int) -> None:
        self.close_inspector()
        self.jump_requested.emit(position)

    def _put_on_clipboard(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self._state.tell("Copied the report, with secrets masked")

    def _dismiss(self) -> None:
        state, thread = self._state, self._thread
        if self._is_earlier:
            self._close_earlier()
        elif thread:
            self._expanded = False
            when = None if thread.dismissed else thread.updated_at
            save = partial(state.library.marks.change, thread.key, dismissed_at=when)
            background.run(state, save, lambda _: state.refresh(), state.complain)

    def _close_earlier(self) -> None:
        self._position, self._expanded = None, False
        self._load()


def _button(text: str, slot: Callable[[], object], hint: str = "") -> QPushButton:
    button = QPushButton(text, flat=True)
    button.setToolTip(hint)
    button.clicked.connect(lambda: slot())
    return button
