"""Asks for a notification when a thread's limit resets, or takes that back."""

from functools import partial

from PySide6.QtWidgets import QPushButton

from backscroll.storage import reminders
from backscroll.storage.reminders import Reminders
from backscroll.text import moment
from backscroll.ui import background
from backscroll.ui.window_state import WindowState


class ReminderButton(QPushButton):
    def __init__(self, state: WindowState) -> None:
        super().__init__(flat=True)
        self._state = state
        self._key, self._due = "", 0.0
        self._is_set = False
        self._loading = background.Latest(self)
        self.clicked.connect(self._toggle)
        state.reminders_changed.connect(self._load)

    def set_limit(self, key: str, resets_at: float) -> None:
        if (key, resets_at) != (self._key, self._due):
            self._key, self._due = key, resets_at
            self.setToolTip(f"A notification on {moment(resets_at)}, or when Backscroll next opens")
            self._show({})
            self._load()

    def _load(self) -> None:
        self._loading.run(reminders.load, self._show, self._state.complain)

    def _show(self, saved: Reminders) -> None:
        self._is_set = saved.get(self._key) == self._due
        self.setText("Cancel reminder" if self._is_set else "Remind me")

    def _toggle(self) -> None:
        state, key = self._state, self._key
        add, remove = partial(reminders.add, key, self._due), partial(reminders.remove, [key])
        change = remove if self._is_set else add
        background.run(state, change, lambda _: state.reminders_changed.emit(), state.complain)
