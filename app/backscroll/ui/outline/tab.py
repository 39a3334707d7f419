"""Lists a thread's prompts beside its transcript, and follows the reading."""

import time
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QVBoxLayout

from backscroll.ui import background
from backscroll.ui.outline import entries
from backscroll.ui.outline.delegate import EntryDelegate
from backscroll.ui.outline.entries import Entry, Reading
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.widgets import controls
from backscroll.ui.widgets.row_list import RowList
from backscroll.ui.widgets.side_tab import SideTab
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.folding import fold
from backscroll_scanner.model import Thread

_SECONDS_BETWEEN_PARTS = 0.3  # a huge thread is shown as it is read
_STEPS: dict[int, int] = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}


class OutlineTab(SideTab):
    def __init__(self, state: WindowState, view: TranscriptView) -> None:
        super().__init__()
        self._state, self._view = state, view
        self._thread: Thread | None = None
        self._reading: Reading | None = None
        self._job = background.Latest(self)
        self._delegate = EntryDelegate(self)
        self.field = QLineEdit(placeholderText="Filter prompts", clearButtonEnabled=True)
        self.field.setAccessibleName("Filter the outline")
        self.switch = QCheckBox("Final answers only")
        self.switch.setChecked(view.answers_only.isChecked())
        self.switch.setToolTip(view.answers_only.text())
        self.note = controls.label(role="muted", wrap=True)
        self.list = RowList(self._delegate, "Outline")
        self.list.setObjectName("outline")
        self._lay_out()
        self.setFocusProxy(self.field)

        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._show_entries)
        self.field.returnPressed.connect(self._jump)
        self.switch.toggled.connect(view.answers_only.setChecked)
        view.answers_only.toggled.connect(self.switch.setChecked)
        self.list.chosen.connect(self._reveal)
        self.list.picked.connect(self._jump)
        self.list.activated.connect(self._jump)
        view.moved.connect(self._follow)

    def set_thread(self, thread: Thread | None) -> None:
        before, self._thread = self._thread, thread
        if not (thread and before and thread.key == before.key):
            self._job.cancel()
            self._reading = None
            self.field.clear()
            self._show_entries()
        if thread and thread != before:
            read = partial(self._read, thread, self._reading or Reading())
            self._job.stream(read, self._take, self._state.complain)
        self._follow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() is QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in _STEPS:
            self.list.setFocus()
            entry = self.list.current
            if self.field.text() and entry and entry.position != self._view.reading_position():
                self._reveal(entry)  # or the match that is marked would be stepped over
            else:
                self.list.step(_STEPS[event.key()])
            return True
        return False

    def _lay_out(self) -> None:
        above = QVBoxLayout()
        above.setContentsMargins(8, 4, 8, 8)
        above.setSpacing(8)
        for widget in (self.field, self.switch, self.note):
            above.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(above)
        layout.addWidget(self.list, 1)

    def _read(
        self,
        thread: Thread,
        before: Reading,
        cancelled: background.Cancelled,
        send: Callable[[Reading], None],
    ) -> None:
        sent_at = time.monotonic()
        with self._state.library.transcript(thread) as transcript:
            for reading in entries.read(transcript, thread, before):
                if cancelled():
                    return
                if time.monotonic() - sent_at > _SECONDS_BETWEEN_PARTS:
                    send(reading)
                    sent_at = time.monotonic()
        send(reading)

    def _take(self, reading: Reading) -> None:
        self._reading = reading
        self._show_entries()

    def _show_entries(self) -> None:
        words = self._delegate.words = fold(self.field.text()).split()
        every = self._reading.entries if self._reading else ()
        rows = every
        for word in words:
            rows = [entry for entry in rows if word in entry.searched]
        self.list.set_rows(rows)
        self.list.viewport().update()
        self.note.setText("No prompt matches." if every else "This thread has no prompts.")
        self.note.setVisible(self._reading is not None and not rows)
        self._follow()

    def _follow(self) -> None:
        if not (rows := self.list.rows) or not self.isVisible():
            return
        after = bisect_right(rows, self._view.reading_position(), key=lambda row: row.position)
        if (row := rows[max(0, after - 1)]) != self.list.current:
            self.list.mark(row.key)
            self.list.scrollTo(self.list.currentIndex())

    def _reveal(self, entry: Entry) -> None:
        self._view.reveal(entry.position)

    def _jump(self) -> None:
        if entry := self.list.current:
            self.jump_requested.emit(entry.position)
