"""Notices that a source has stopped answering, since the calls that wait on it never will."""

import threading
import time
from collections.abc import Callable

PATIENCE_SECONDS = 5.0


class HangGuard:
    """Wrap each wait in it. It calls back once, if some are pending and none ends for too long."""

    def __init__(self, on_hang: Callable[[], None], seconds: float = PATIENCE_SECONDS) -> None:
        self._on_hang = on_hang
        self._seconds = seconds
        self._lock = threading.Lock()
        self._pending = 0
        self._deadline = 0.0
        threading.Thread(target=self._watch, name="hang guard", daemon=True).start()

    def __enter__(self) -> None:
        with self._lock:
            if not self._pending:
                self._deadline = time.monotonic() + self._seconds
            self._pending += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._pending -= 1
            self._deadline = time.monotonic() + self._seconds

    def extend(self, seconds: float) -> None:
        """Give what is pending now some more time."""
        with self._lock:
            self._deadline += seconds

    def _watch(self) -> None:
        while (left := self._time_left()) > 0:
            time.sleep(left)
        self._on_hang()

    def _time_left(self) -> float:
        with self._lock:
            return self._deadline - time.monotonic() if self._pending else self._seconds
