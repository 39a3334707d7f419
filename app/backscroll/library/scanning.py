"""Runs one scanner at a time over the sources, either once or for as long as the app is open."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from backscroll.errors import UserError
from backscroll_scanner.index.store import IndexTrouble, Store
from backscroll_scanner.model import Thread
from backscroll_scanner.scan.scanner import Scanner
from backscroll_scanner.scan.status import ScanStatus
from backscroll_scanner.sources.source import Source

ScanListener = Callable[[ScanStatus], None]


class ScanPlan(Struct, frozen=True):
    sources: Sequence[Source]
    tool_output: bool | None  # None if the settings cannot be read, so that sources may be missing


class Scanning:
    def __init__(self, store: Store, plan: Callable[[], ScanPlan]) -> None:
        self._store = store
        self._plan = plan
        self._scanner: Scanner | None = None
        self._running: ScanPlan | None = None
        self._listener: ScanListener | None = None
        self._closed = False
        self._lock = threading.RLock()

    @property
    def is_watching(self) -> bool:
        return self._listener is not None

    def scan(self, listener: ScanListener) -> None:
        """Bring the index up to date."""
        for _ in range(2):  # a source that was done before the index was lost is not done
            generation = self._store.generation
            scanner = self._start(listener, watch=False)
            scanner.wait()
            if generation == self._store.generation:
                break
        if trouble := scanner.status.trouble:
            raise IndexTrouble(trouble)

    def watch(self, listener: ScanListener) -> None:
        self._listener = listener
        self._start(listener, watch=True)

    def follow_plan(self) -> None:
        """While watching, start again if the sources or the settings have changed."""
        with self._lock:
            if self._listener and self._plan() != self._running:
                self._start(self._listener, watch=True)

    def nudge(self) -> None:
        if self._scanner:
            self._scanner.nudge()

    def hurry(self, thread: Thread) -> None:
        if self._scanner:
            self._scanner.hurry(thread)

    def repeat_status(self, listener: ScanListener | None = None) -> None:
        """Tell of a change that no scan noticed."""
        if self._scanner and (listener := listener or self._listener):
            listener(self._scanner.status)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._scanner:
                self._scanner.stop()

    def _start(self, listener: ScanListener, *, watch: bool) -> Scanner:
        with self._lock:
            if self._closed:
                raise UserError("Backscroll is closing.")
            if self._scanner:
                self._scanner.stop()
            plan = self._running = self._plan()
            scanner = self._scanner = Scanner(
                self._store, plan.sources, listener, tool_output=plan.tool_output, watch=watch
            )
            if plan.tool_output is not None:
                with suppress(IndexTrouble):  # the scan meets it too, and reports it
                    scanner.forget_other_sources()
            scanner.start()
        return scanner
