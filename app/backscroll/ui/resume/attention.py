"""Tells the user, once, that a thread waits for them or that its limit has reset."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from backscroll.library.liveness import NEEDS
from backscroll.storage import reminders
from backscroll.storage.reminders import Reminders
from backscroll.ui import background
from backscroll.ui.conversation.notifications import Notifier, short_title
from backscroll.ui.window_state import WindowState
from backscroll_scanner.model import Waiting

_LONGEST_PAUSE_SECONDS = 60  # a timer stands still while the computer sleeps


class Attention(QObject):
    def __init__(self, state: WindowState, window: QWidget) -> None:
        super().__init__(window)
        self._state = state
        self.notifier = Notifier(window)
        self.notifier.clicked.connect(state.thread_requested)
        self._told = self._waits()  # what waited at the start is in plain view
        self._reminders: Reminders = {}
        self._loading = background.Latest(self)
        self._alarm = QTimer(self, singleShot=True)
        self._alarm.timeout.connect(self._remind)
        state.conversing_changed.connect(self._share_our_waits)
        state.threads_changed.connect(self._announce_waits)
        state.reminders_changed.connect(self._load_reminders)
        self._load_reminders()

    def _share_our_waits(self) -> None:
        """Our own conversations know best, and most agents leave no sign of an approval."""
        liveness, kinds = self._state.library.liveness, set(Waiting)
        ours = {key: Waiting(now) for key, now in self._state.conversing.items() if now in kinds}
        if ours != liveness.ours:
            liveness.ours = ours
            self._state.refresh()

    def _waits(self) -> dict[str, Waiting]:
        return {key: each.waiting for key, each in self._state.threads.items() if each.waiting}

    def _announce_waits(self) -> None:
        state, before = self._state, self._told
        self._told = self._waits()
        if QApplication.activeWindow() or not state.library.settings.window.notifications:
            return
        for key, waiting in self._told.items() - before.items():
            if key not in state.conversing:  # a conversation here speaks for itself
                self.notifier.notify(key, NEEDS[waiting], short_title(state.threads[key]))

    def _load_reminders(self) -> None:
        self._loading.run(reminders.load, self._take_reminders, self._state.complain)

    def _take_reminders(self, saved: Reminders) -> None:
        self._reminders = saved
        self._remind()

    def _remind(self) -> None:
        state, now = self._state, time.time()
        if due := [key for key, when in self._reminders.items() if when <= now]:
            for key in due:
                del self._reminders[key]
            background.run(self, partial(reminders.remove, due), on_error=state.complain)
        for thread in filter(None, map(state.threads.get, due)):
            if thread.cause:  # else it has gone on meanwhile
                state.tell(f"The limit has reset: {short_title(thread)}")
                self.notifier.notify(thread.key, "The limit has reset", short_title(thread))
        if self._reminders:
            seconds = min(min(self._reminders.values()) - now, _LONGEST_PAUSE_SECONDS)
            self._alarm.start(int(seconds * 1000) + 1)
