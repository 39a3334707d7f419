"""Finds text in the open thread, and steps through the hits of the window's search."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from backscroll.text import counted
from backscroll.ui import background
from backscroll.ui.transcript.plan import Block
from backscroll.ui.transcript.view import TranscriptView
from backscroll.ui.widgets import controls
from backscroll.ui.window_state import WindowState
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Cancelled
from backscroll_scanner.index.query import Word
from backscroll_scanner.model import Thread

_RECOUNT_MS = 500  # a running thread is searched again at most this often
_STILL_SECONDS = 0.04
_OWN_KEYS = (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class FindBar(QWidget):
    """What is typed here is one phrase. While that is empty, the search's words are shown."""

    def __init__(self, state: WindowState, view: TranscriptView) -> None:
        super().__init__()
        self._state, self._view = state, view
        self._searched: tuple[Word, ...] = ()
        self._hits: list[int] | None = []  # None while they are being sought
        self._goes_to_hit = False  # once they are found
        self._is_seeking = False
        self._job = background.Latest(self)
        self._recount = QTimer(self, singleShot=True, interval=_RECOUNT_MS)
        self._recount.timeout.connect(self._seek_again)
        self.field = QLineEdit(maxLength=500)
        self.field.setAccessibleName("Find in this thread")
        self.field.textChanged.connect(self._take_typed)
        self.field.installEventFilter(self)
        self.count = controls.label(role="muted")
        layout = QHBoxLayout(self)
        layout.setSpacing(4)
        layout.setContentsMargins(24, 0, 20, 8)
        layout.addWidget(self.field, 1)
        layout.addSpacing(4)
        layout.addWidget(self.count)
        for icon, name, slot in (
            ("chevron-up", "Previous hit", lambda: self.step(forward=False)),
            ("chevron-down", "Next hit", lambda: self.step(forward=True)),
            ("close", "Close find", self.dismiss),
        ):
            button = controls.icon_button(icon, name)
            button.clicked.connect(slot)
            layout.addWidget(button)
        view.current_changed.connect(self._show_count)
        self.hide()

    def begin(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def dismiss(self) -> None:
        self._view.setFocus()
        self.show_search(())

    def show_search(self, words: Sequence[Word]) -> None:
        self._searched = tuple(word for word in words if not word.negated)
        named = ", ".join(word.text for word in self._searched)
        self.field.setPlaceholderText(f"Hits for {named}" if named else "Find in this thread")
        self.field.clear()
        self.setVisible(bool(self._searched))
        self._start(go_to_hit=False)

    def recount(self) -> None:
        if self._words() and not self._recount.isActive():
            self._recount.start()

    def step(self, forward: bool) -> None:
        view, hits = self._view, self._hits
        if not self._words():
            self.begin()
        elif hits is None:
            self._goes_to_hit = True
        elif hits and not view.show_further_match(forward):
            here = view.reading_position()
            index = bisect_right(hits, here) if forward else bisect_left(hits, here) - 1
            view.reveal(hits[index % len(hits)])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() not in _OWN_KEYS:
            return False
        modifiers = event.modifiers()
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            return False
        if event.type() is QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.dismiss()
            else:
                self.step(not modifiers & Qt.KeyboardModifier.ShiftModifier)
        event.accept()
        return True

    def _words(self) -> tuple[Word, ...]:
        typed = self.field.text()
        return (Word(fold(typed)),) if typed.strip() else self._searched

    def _take_typed(self) -> None:
        self._start(go_to_hit=True)

    def _start(self, *, go_to_hit: bool) -> None:
        self._goes_to_hit = go_to_hit
        self._view.highlight([word.text for word in self._words()])
        self._hits = None
        self._show_count()
        self._seek()

    def _seek(self) -> None:
        thread, words = self._view.feed.thread_shown, self._words()
        if thread and words:
            self._is_seeking = True
            self._job.run_cancellable(
                partial(self._find, thread, words), self._take_hits, self._fail
            )
        else:
            self._job.cancel()
            self._take_hits([])

    def _seek_again(self) -> None:
        """A search under way may end first, or in a huge running thread none ever would."""
        if self._is_seeking:
            self._recount.start()
        else:
            self._seek()

    def _find(self, thread: Thread, words: Sequence[Word], cancelled: Cancelled) -> list[int]:
        def give_way() -> bool:
            """A busy thread holds the interpreter's lock, which makes scrolling stutter."""
            while time.monotonic() - self._view.moved_at < _STILL_SECONDS and not cancelled():
                time.sleep(_STILL_SECONDS / 2)
            return cancelled()

        return self._state.library.positions(thread, words, give_way)

    def _fail(self, error: Exception) -> None:
        self._take_hits([])
        self._state.complain(error)

    def _take_hits(self, hits: list[int]) -> None:
        self._hits, self._is_seeking = hits, False
        self._view.bar.set_hits(hits)
        if hits and self._goes_to_hit:
            index = bisect_left(hits, self._view.reading_position())
            self._view.reveal(hits[min(index, len(hits) - 1)])
        self._goes_to_hit = False
        self._show_count()

    def _show_count(self) -> None:
        self.count.setText(self._count_text() if self._words() else "")

    def _count_text(self) -> str:
        hits, current = self._hits, self._view.current
        if not hits:
            return "Counting…" if hits is None else "No hits"
        index = bisect_left(hits, current.position) if current else len(hits)
        if index < len(hits) and current == Block(hits[index]):
            return f"{index + 1:,} of {len(hits):,}"
        return counted(len(hits), "hit")
