"""Keeps a source live where no events come."""

import threading

from backscroll_scanner.scan.survey import Surveyor

_SECONDS = 3.0


class Poller:
    def __init__(self, surveyor: Surveyor, notice: str | None = None) -> None:
        self.notice = notice
        self._surveyor = surveyor
        self._nudged = threading.Event()

    def nudge(self) -> None:
        self._nudged.set()

    def wait(self) -> set[str] | None:
        """Bring the tree up to date, and give the paths that changed; None if any may have."""
        self._nudged.wait(_SECONDS)
        self._nudged.clear()
        self._surveyor.tree.forget_all()
        return None
