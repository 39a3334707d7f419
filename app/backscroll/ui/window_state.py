"""What the parts of one window share: the library, its threads, and ways to reach each other."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Literal

from PySide6.QtCore import QObject, QTimer, Signal

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.storage import settings
from backscroll.ui import background
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble
from backscroll_scanner.model import Thread
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.source import SourceState

Activity = Literal["open", "working", "approval", "question"]
_Loaded = tuple[dict[str, Thread] | None, list[SourceState]]  # None if no thread changed

_PAUSE_WHILE_INDEXING_MS = 400

_log = logging.getLogger(__name__)


class WindowState(QObject):
    threads_changed = Signal()
    status_changed = Signal(object)  # ScanStatus
    sources_changed = Signal()
    settings_changed = Signal()
    thread_requested = Signal(str)  # a key; it is shown as soon as the index has it
    event_requested = Signal(str, int)  # a thread's key, and a position in it
    page_requested = Signal(str, object)  # a name in `frame.pages.PAGES`, and a `Subject`
    resume_requested = Signal(str)  # a key
    query_requested = Signal(str)
    settings_requested = Signal(str)  # the title of a page, such as "Model"
    conversing_changed = Signal()
    reminders_changed = Signal()
    told = Signal(str)
    complained = Signal(str)

    def __init__(self, library: Library, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.library = library
        self.threads: dict[str, Thread] = {}  # by key, newest first
        self.status: ScanStatus | None = None
        self.sources: list[SourceState] = []
        self.conversing: dict[str, Activity] = {}  # by key: the conversations open in any window
        self.loaded = False
        self._troubles: tuple[str | None, ...] = ()
        self._closed = False
        self._loading = False
        self._stale = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_WHILE_INDEXING_MS)
        self._pause.timeout.connect(self._catch_up)

    def start(self) -> None:
        """Show what the index has, and follow the sources from now on."""
        self.refresh()
        background.run(self, self._watch, on_error=self.complain)

    def close(self) -> None:
        self._closed = True

    def refresh(self) -> None:
        """Load the threads again. A burst of calls is folded into one more load."""
        self._stale = True
        self._pause.stop()
        self._refresh_if_stale()

    def nudge(self) -> None:
        """Have the sources looked at now."""
        background.run(self, self.library.nudge, on_error=self.complain)

    def change_setting(self, key: tuple[str, ...], value: object) -> None:
        """Save one setting as `settings.change` does, and put it into effect."""

        def save() -> None:
            settings.change(key, value)
            self.library.reload_settings()

        background.run(self, save, lambda _: self._announce_settings(), self.complain)

    def reload_settings(self) -> None:
        reload = self.library.reload_settings
        background.run(self, reload, lambda _: self._announce_settings(), self.complain)

    def replace_conversing(self, before: Iterable[str], now: Mapping[str, Activity]) -> None:
        """Each window speaks for its own conversations."""
        for key in before:
            self.conversing.pop(key, None)
        self.conversing.update(now)
        self.conversing_changed.emit()

    def tell(self, message: str) -> None:
        """Say something in passing, in the status bar."""
        self.told.emit(message)

    def complain(self, error: BaseException | str) -> None:
        """Show what went wrong until the user dismisses it."""
        if isinstance(error, str | UserError | IndexTrouble | OSError):
            self.complained.emit(str(error))
        else:
            _log.error("Unexpected error", exc_info=error)
            self.complained.emit(f"Backscroll met a bug: {type(error).__name__}: {error}")

    def _announce_settings(self) -> None:
        self.settings_changed.emit()
        self.refresh()

    def _watch(self) -> None:
        with suppress(Exception):  # `_load` meets it too, and reports it
            self.library.threads()  # a scan would slow the loading of the first rows
        self.library.watch(self._hear)

    def _hear(self, status: ScanStatus) -> None:
        background.post(self, lambda: self._take_status(status))

    def _take_status(self, status: ScanStatus) -> None:
        self.status = status
        self._stale = True
        if not (status.busy and self._pause.isActive()):
            self._pause.stop()
            self._catch_up()

    def _catch_up(self) -> None:
        self.status_changed.emit(self.status)
        self._refresh_if_stale()

    def _refresh_if_stale(self) -> None:
        if self._stale and not (self._loading or self._closed or self._pause.isActive()):
            self._stale, self._loading = False, True
            background.run(self, self._load, self._take, self._fail)

    def _load(self) -> _Loaded:
        threads = {thread.key: thread for thread in self.library.threads()}
        changed = not self.loaded or threads != self.threads
        return threads if changed else None, self.library.sources()

    def _take(self, loaded: _Loaded) -> None:
        threads, sources = loaded
        self._loading = False
        if self._closed:
            return
        if sources != self.sources:
            self.sources = sources
            self.sources_changed.emit()
        if threads is not None:
            self.threads, self.loaded = threads, True
            self.threads_changed.emit()
            if threads and self.status and self.status.busy:
                self._pause.start()
        self._report_troubles()
        self._refresh_if_stale()

    def _fail(self, error: Exception) -> None:
        self._loading = False
        if not (self._closed or isinstance(error, IndexDamaged)):  # the scan mends that
            self.complain(error)

    def _report_troubles(self) -> None:
        """A trouble that lasts is told once."""
        scanning = self.status.trouble if self.status else None
        troubles = (self.library.settings_trouble, self.library.marks_trouble, scanning)
        for trouble in troubles:
            if trouble and trouble not in self._troubles:
                self.complain(trouble)
        self._troubles = troubles


class MirroredState(WindowState):
    """The state of a further window: the main window's threads, and messages of its own."""

    def __init__(self, main: WindowState, parent: QObject) -> None:
        super().__init__(main.library, parent)
        self._main = main
        self._copy()
        for name in ("threads_changed", "status_changed", "sources_changed", "settings_changed"):
            getattr(main, name).connect(self._copy)
            getattr(main, name).connect(getattr(self, name))
        self.conversing = main.conversing
        self.conversing_changed.connect(main.conversing_changed)
        self.reminders_changed = main.reminders_changed
        self.page_requested.connect(main.page_requested)
        self.query_requested.connect(main.query_requested)
        self.settings_requested.connect(main.settings_requested)

    def refresh(self) -> None:
        self._main.refresh()

    def _announce_settings(self) -> None:
        self._main._announce_settings()

    def _copy(self) -> None:
        main = self._main
        self.threads, self.loaded = main.threads, main.loaded
        self.status, self.sources = main.status, main.sources
