"""All open conversations. They go on side by side, whichever thread is shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from backscroll.live.conversation import Update
from backscroll.resume import offers
from backscroll.resume.drafts import Draft
from backscroll.resume.options import ResumeOptions
from backscroll.ui import background
from backscroll.ui.conversation.draft_keeper import DraftKeeper
from backscroll.ui.conversation.live import Live, WayHere
from backscroll.ui.conversation.notifications import Notifier, news_of, short_title
from backscroll.ui.conversation.progress import activity_of
from backscroll.ui.window_state import Activity, WindowState
from backscroll_scanner.model import State, Thread


class Conversations(QObject):
    changed = Signal()
    streamed = Signal()  # only some text grew

    def __init__(self, state: WindowState, parent: QWidget) -> None:
        super().__init__(parent)
        self.all: list[Live] = []
        self.shown_key: str | None = None
        self._state = state
        self._closing: dict[Live, list[Callable[[], None]]] = {}  # with what waits for each
        self.drafts = DraftKeeper(state, self)
        self.drafts.loaded.connect(self.changed)
        self._told: dict[str, Activity] = {}
        self.changed.connect(self._tell_the_list)
        self._notifier = Notifier(parent)
        self._notifier.clicked.connect(state.thread_requested)
        state.threads_changed.connect(self._catch_up)

    def of(self, key: str | None) -> Live | None:
        return next((live for live in self.all if key in (live.subject.key, live.landing)), None)

    def open(self, thread: Thread, way: WayHere, options: ResumeOptions) -> Live:
        """Nothing starts, except that an interrupted thread says where it stands."""
        live = self._add(thread, way, options)
        if not options.start_in:
            live.restore(self.drafts.of(thread.key))
        if thread.state is State.INTERRUPTED and not (options.fork or options.start_in):
            live.ask_where_it_stands()
        return live

    def reopen(self, live: Live, options: ResumeOptions) -> None:
        """Open it anew with other options, and send its draft again."""

        def send_again() -> None:
            anew = self._add(live.subject, live.way, options)
            anew.model, anew.mode = live.model, live.mode
            anew.restore(live.unsent)
            anew.send()

        self.release(live.subject.key, send_again)

    def release(self, key: str, then: Callable[[], None] = lambda: None) -> None:
        """Close the thread's conversation, if it has one. `then` runs once nothing holds it."""
        if live := self.of(key):
            self.all.remove(live)
            live.stop()
            self._closing[live] = []
            background.run(self, live.conversation.close, lambda _: self._forget(live))
            self.changed.emit()
        for closing, waiting in self._closing.items():
            if key in (closing.subject.key, closing.landing):
                waiting.append(then)
                return
        then()

    def shut_down(self) -> None:
        """It blocks until every child has ended."""
        lives, self.all = [*self.all, *self._closing], []
        for waiting in self._closing.values():
            waiting.clear()
        self.drafts.save()
        self._tell_the_list()
        for live in lives:
            live.stop()
        for live in lives:
            live.conversation.close()

    def _add(self, thread: Thread, way: WayHere, options: ResumeOptions) -> Live:
        live = Live(thread, way, options, self._state.library, self)
        live.heard.connect(partial(self._hear, live))
        live.changed.connect(self.changed)
        for signal in (live.changed, live.edited):
            signal.connect(partial(self._keep_draft, live))
        live.streamed.connect(self.streamed)
        self.all.append(live)
        if live.driver:
            origin = options.start_in or thread.origin
            background.run(live, partial(offers.last, origin), live.recall_offer)
        self.changed.emit()
        return live

    def _keep_draft(self, live: Live) -> None:
        # A message for a thread that does not exist yet is not its subject's draft.
        if live in self.all and not live.options.start_in:
            self.drafts.keep(live.subject.key, live.unsent)

    def _tell_the_list(self) -> None:
        now = {live.subject.key: activity_of(live) for live in self.all}
        if now != self._told:
            self._state.replace_conversing(self._told, now)
            self._told = now

    def _forget(self, live: Live) -> None:
        self._state.nudge()
        for then in self._closing.pop(live):
            then()
        live.deleteLater()

    def _hear(self, live: Live, update: Update) -> None:
        if live not in self.all:
            return
        self._state.nudge()
        self._catch_up()
        if not (news := news_of(update)):
            return
        if live is not self.of(self.shown_key):
            self._state.tell(f"{news}: {short_title(live.subject)}")
        if not QApplication.activeWindow() and self._state.library.settings.window.notifications:
            self._notifier.notify(live.landing, news, short_title(live.subject))

    def _catch_up(self) -> None:
        for live in self.all:
            thread, before = self._state.threads.get(live.landing), live.subject
            if thread is None or thread is before:
                continue
            if thread.key != before.key and not live.options.start_in:
                self.drafts.keep(before.key, Draft())  # it moves along
            live.catch_up(thread)
            if self.shown_key == before.key != thread.key:
                self._state.thread_requested.emit(thread.key)
