"""Lets a worker's local reads take turns, a batch at a time."""

import threading

_PATIENCE_SECONDS = 0.5  # the other may be stuck on a file


class Turn:
    """Side by side, two reads would hand the interpreter over at each checksum and system call.

    Each read has a `Turn` of its own, on a lock that all share. Without a lock it does nothing.
    """

    def __init__(self, lock: "threading.Lock | None") -> None:
        self._lock = lock
        self._is_held = False

    def __enter__(self) -> "Turn":
        self.take()
        return self

    def __exit__(self, *exception: object) -> None:
        self.give_up()

    def take(self) -> None:
        self._is_held = bool(self._lock and self._lock.acquire(timeout=_PATIENCE_SECONDS))

    def give_up(self) -> None:
        if self._lock and self._is_held:
            self._is_held = False
            self._lock.release()
