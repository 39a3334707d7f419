"""The one road off the window's thread, and back."""

import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal
from shiboken6 import isValid

T = TypeVar("T")
Cancelled = Callable[[], bool]
OnError = Callable[[Exception], object]

_THREAD_NAME = "window job"


class _Courier(QObject):
    sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        if application := QCoreApplication.instance():
            self.moveToThread(application.thread())
        self.sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, letter: tuple[QObject, Callable[[], object]]) -> None:
        owner, callback = letter
        if isValid(owner):
            callback()


@cache
def _courier() -> _Courier:
    return _Courier()


def post(owner: QObject, callback: Callable[[], object]) -> None:
    """From any thread, have the window's thread call back, unless the owner is gone by then."""
    _courier().sent.emit((owner, callback))


def run(
    owner: QObject,
    function: Callable[[], T],
    on_result: Callable[[T], object] | None = None,
    on_error: OnError | None = None,
) -> None:
    """Call a function that may block. An error that nobody takes reaches `sys.excepthook`."""

    def work() -> None:
        try:
            result = function()
        except Exception as error:
            post(owner, partial(on_error or _raise, error))
        else:
            if on_result:
                post(owner, partial(on_result, result))

    _courier()
    # A thread each, and no pool: a job stuck on a mount holds up neither others nor the exit.
    threading.Thread(target=work, name=_THREAD_NAME, daemon=True).start()


def within(seconds: float, function: Callable[[], T]) -> T | None:
    """Wait for a function that may block, but only so long. This is for before a window shows."""
    results: list[T] = []
    thread = threading.Thread(
        target=lambda: results.append(function()), name=_THREAD_NAME, daemon=True
    )
    thread.start()
    thread.join(seconds)
    return results[0] if results else None


def finish(seconds: float) -> None:
    """Give jobs that are under way, such as a save, a while to end."""
    deadline = time.monotonic() + seconds
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join(max(0, deadline - time.monotonic()))


class Latest:
    """A series of requests of which only the newest answers."""

    def __init__(self, owner: QObject) -> None:
        self._owner = owner
        self._superseded = threading.Event()

    def cancel(self) -> None:
        self._superseded.set()

    def run(
        self,
        function: Callable[[], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> None:
        self.run_cancellable(lambda _: function(), on_result, on_error)

    def run_cancellable(
        self,
        function: Callable[[Cancelled], T],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> None:
        """As `run`, for a function that can ask whether its answer is still wanted."""
        self.stream(lambda cancelled, send: send(function(cancelled)), on_result, on_error)

    def stream(
        self,
        function: Callable[[Cancelled, Callable[[T], None]], object],
        on_result: Callable[[T], object],
        on_error: OnError | None = None,
    ) -> None:
        """As `run_cancellable`, for a function that sends any number of results."""
        self.cancel()
        self._superseded = threading.Event()
        cancelled = self._superseded.is_set

        def send(result: T) -> None:
            post(self._owner, lambda: cancelled() or on_result(result))

        def fail(error: Exception) -> None:
            if not cancelled():
                (on_error or _raise)(error)

        run(self._owner, lambda: function(cancelled, send), on_error=fail)


def _raise(error: Exception) -> None:
    raise error
