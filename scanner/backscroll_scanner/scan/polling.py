"""Keeps a source live where no events come, at a cost that hardly grows with its size."""

import math
import threading
import time
from collections.abc import Iterable, Sequence

from backscroll_scanner.scan.survey import Surveyor
from backscroll_scanner.sources.files import ACTIVE_SECONDS, FileInfo
from backscroll_scanner.sources.tree import parent_of

_FILE_SECONDS = 2.4  # an append still shows within 3
_FOLDER_SECONDS = 7.2  # with sshfs's 20 s cache, a new thread still shows within 30
_SWEEP_SECONDS = 180  # to list everything once
_REPORT_SECONDS = 60  # so that "last seen" moves on
_SETTLING_SECONDS = 30  # a listing may be cached, or made within the second of a change
_FEWEST_FILES = 8  # however old they look, since the host's clock may be behind
_NEWEST_FILES = 40
_NEWEST_FOLDERS = 16
_OTHERS_IN_TURN = 8


class Turns:
    """Hands out the next few of a list that may change between calls."""

    def __init__(self) -> None:
        self._next = 0

    def take(self, paths: Sequence[str], count: int) -> Sequence[str]:
        start = self._next if self._next < len(paths) else 0
        self._next = start + count
        return paths[start : self._next]


class Poller:
    """Looks at active files often, at recent folders less often, and at everything rarely."""

    def __init__(self, surveyor: Surveyor, notice: str | None = None) -> None:
        self.notice = notice
        self._surveyor = surveyor
        self._tree = surveyor.tree
        self._nudged = threading.Event()
        self._files_due = self._folders_due = 0.0
        self._file_turns, self._folder_turns, self._sweep_turns = Turns(), Turns(), Turns()
        self._files: list[str] = []  # these two are newest first
        self._folders: list[str] = []
        self._plan()
        # What changed just before the first listings may be missing from them.
        self._unsettled: dict[str, float] = {}
        self._unsettle(self._folders[:_NEWEST_FOLDERS])

    def nudge(self) -> None:
        self._nudged.set()

    def wait(self) -> set[str] | None:
        """Bring the tree up to date, and give the paths that changed; None if any may have."""
        self._plan()
        report_due = time.monotonic() + _REPORT_SECONDS
        while not self._nudged.wait(self._files_due - time.monotonic()):
            now = time.monotonic()
            self._files_due = now + _FILE_SECONDS
            others = self._file_turns.take(self._files[_NEWEST_FILES:], _OTHERS_IN_TURN)
            files = {*self._files[:_NEWEST_FILES], *others, *self._surveyor.held_open}
            changed = set(self._tree.look_again(files))
            # An append is not kept waiting for the folders, unless they have missed a round.
            if now >= self._folders_due + (_FILE_SECONDS if changed else 0):
                self._folders_due = now + _FOLDER_SECONDS - _FILE_SECONDS / 2
                changed |= self._look_at_folders()
                if self._surveyor.is_behind or now > report_due:
                    return changed
            if changed:
                return changed
        self._nudged.clear()
        self._tree.forget_all()
        return None

    def _plan(self) -> None:
        tree = self._tree
        known = tree.known()
        files = {info for info in known if not info.is_folder and self._is_read(info.path)}
        since = time.time() - ACTIVE_SECONDS
        active = sum(file.mtime > since for file in files)
        self._files = newest_first(files)[: max(active, _FEWEST_FILES)]
        self._folders = newest_first(info for info in known if info.path in tree.listings)

    def _look_at_folders(self) -> set[str]:
        """A folder's time tells whether it gained a name, for less than a listing costs."""
        tree, now = self._tree, time.monotonic()
        recent = with_ancestors(self._folders[:_NEWEST_FOLDERS]).intersection(self._folders)
        others = self._folder_turns.take(self._folders[_NEWEST_FOLDERS:], _OTHERS_IN_TURN)
        unlisted = {path for path in tree.statted if parent_of(path) not in tree.listings}
        self._unsettled = {path: end for path, end in self._unsettled.items() if end > now}
        share = math.ceil(len(tree.listings) * _FOLDER_SECONDS / _SWEEP_SECONDS)
        swept = self._sweep_turns.take(sorted(tree.listings), share)
        # One listing of a tree's top gives the times of all projects in it.
        listed = {*tree.walked, *tree.listed, *self._unsettled, *swept} & tree.listings.keys()
        changes = tree.look_again({*recent, *others, *unlisted}, listed)
        touched = {path for path, stays in changes.items() if stays and path in tree.listings}
        if touched:
            self._unsettle(touched)
            changes |= tree.look_again((), touched)
        # An agent's logs, or a shell's history, grow all day beside the files that we read.
        return {path for path, stays in changes.items() if not stays or self._is_read(path)}

    def _unsettle(self, folders: Iterable[str]) -> None:
        self._unsettled |= dict.fromkeys(folders, time.monotonic() + _SETTLING_SECONDS)

    def _is_read(self, path: str) -> bool:
        return path in self._surveyor.thread_files or path in self._tree.statted


def newest_first(infos: Iterable[FileInfo]) -> list[str]:
    return [path for _, path in sorted({(info.mtime, info.path) for info in infos}, reverse=True)]


def with_ancestors(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = parent_of(path)
    return found
