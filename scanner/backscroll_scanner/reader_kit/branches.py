"""A thread's way over branches: what its agent recorded, and apart from that what it did."""

import re

from msgspec import Struct

from backscroll_scanner.reader_kit.checkout import DETACHED, PREVIOUS

_GIT_REFUSED = re.compile(
    r"^(fatal: (a branch named|invalid reference|not a git|'.*' is (already|not a)|cannot lock)"
    r"|error: (pathspec|Your local changes))",
    re.IGNORECASE | re.MULTILINE,
)
_GIT_MOVED = re.compile(r"^(Switched to|Already on|Reset branch)", re.MULTILINE)
_GIT_ARRIVED = re.compile(r"^Switched to (?:a new |and reset )?branch '(.+)'", re.MULTILINE)
_GIT_RESTORED_FILES = re.compile(r"^Updated \d+ paths? from", re.MULTILINE)


class Move(Struct, array_like=True):
    position: int
    target: str
    succeeded: bool = False
    refuted: bool = False


class BranchTrail(Struct, array_like=True):
    recorded: str | None = None
    history: list[str] = []
    moves: list[Move] = []  # since the last record
    visited: list[str] = []  # by earlier moves
    # From a side store, which says where the thread is but not since when.
    overruled: bool = False
    overruling: str | None = None

    def record(self, branch: str | None) -> None:
        self.visited = list(self.inferred_history)
        self.moves = [move for move in self.moves if not (move.succeeded or move.refuted)]
        self.recorded = branch
        if branch and branch not in self.history:
            self.history.append(branch)

    def settle(self, position: int, succeeded: bool | None, output: str) -> None:
        """Note a command's outcome. With `;` or a pipe, git can fail while the line succeeds."""
        for move in self.moves:
            if move.position != position:
                continue
            if succeeded is not None:
                move.succeeded = succeeded
            # What follows git on the line may fail, as tests do, when git itself did not.
            move.succeeded |= move.target in _GIT_ARRIVED.findall(output)
            if _GIT_REFUSED.search(output) or _GIT_RESTORED_FILES.search(output):
                move.refuted = not _GIT_MOVED.search(output)

    @property
    def current(self) -> str | None:
        return self.overruling if self.overruled else self.recorded

    @property
    def reached(self) -> str | None:
        """Where the records and commands read so far lead, whatever a side store says."""
        path = self._path() if self.moves else None
        return (path[-1] or None) if path else self.recorded

    @property
    def recorded_history(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.history, self.current))))

    @property
    def inferred(self) -> str | None:
        path = self._path()
        if self.current != self.recorded and self.current not in path:
            return None  # the side store knows of a later move than any seen here
        return path[-1] if path and path[-1] not in (DETACHED, self.current) else None

    @property
    def inferred_history(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.visited, *self._path()))))

    def _path(self) -> list[str]:
        path = [DETACHED, self.recorded or DETACHED]
        for move in self.moves:
            if move.succeeded and not move.refuted:
                path.append(path[-2] if move.target == PREVIOUS else move.target)
        return path[2:]
