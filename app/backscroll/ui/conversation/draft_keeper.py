"""Holds a window's drafts, and saves each a moment after it changes."""

import threading

from PySide6.QtCore import QObject, QTimer, Signal

from backscroll.errors import UserError
from backscroll.resume import drafts
from backscroll.resume.drafts import Draft
from backscroll.ui import background
from backscroll.ui.window_state import WindowState

_PAUSE_MS = 500


class DraftKeeper(QObject):
    loaded = Signal()

    def __init__(self, state: WindowState, parent: QObject) -> None:
        super().__init__(parent)
        self.is_failing = False  # the last save did not succeed
        self._state = state
        self._drafts: dict[str, Draft] = {}
        self._unsaved: set[str] = set()
        self._saving = threading.Lock()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.save)
        background.run(self, drafts.load, self._take, state.complain)

    def of(self, key: str | None) -> Draft:
        return self._drafts.get(key or "", Draft())

    def keep(self, key: str, draft: Draft) -> None:
        if draft != self.of(key) and (draft or self.of(key)):
            self._drafts[key] = draft
            self._unsaved.add(key)
            if not self._pause.isActive():
                self._pause.start()

    def save(self) -> None:
        """Begin at once. The app waits for such jobs before it ends."""
        self._pause.stop()
        keys, self._unsaved = self._unsaved, set()
        if keys:
            background.run(self, lambda: self._write(keys), self._succeed, self._fail)

    def _write(self, keys: set[str]) -> None:
        with self._saving:  # each job writes the newest text, so their order does not matter
            for key in keys:
                drafts.save(key, self._drafts[key])

    def _take(self, found: tuple[dict[str, Draft], list[UserError]]) -> None:
        stored, errors = found
        self._drafts = stored | self._drafts
        for error in errors:
            self._state.complain(error)
        self.loaded.emit()

    def _succeed(self, _: None) -> None:
        self.is_failing = False

    def _fail(self, error: Exception) -> None:
        if not self.is_failing:
            self._state.complain(error)
        self.is_failing = True
