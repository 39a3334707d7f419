"""Lets a worker's local reads take turns, a batch at a time."""

import threading

_PATIENCE_SECONDS = 0.5


class Turns:
    """Side by side, two reads would hand the interpreter over at each checksum and system call.

    One that keeps its turn too long, as on a stuck file, loses it, and is not waited for again.
    """

    def __init__(self, *, enabled: bool) -> None:
        self._patience = _PATIENCE_SECONDS if enabled else 0
        self._holder: int | None = None
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        self.take()

    def __exit__(self, *exception: object) -> None:
        self.give_up()

    def take(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._holder is None, self._patience)
            self._holder = threading.get_ident()

    def give_up(self) -> None:
        with self._changed:
            if self._holder == threading.get_ident():
                self._holder = None
                self._changed.notify()
