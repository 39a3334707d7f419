"""Keeps a local source live through the system's file events."""

import os
import sys
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from backscroll_scanner.scan.polling import Turns
from backscroll_scanner.scan.silent_changes import LOOK_SECONDS, SilentChanges
from backscroll_scanner.scan.survey import Surveyor
from backscroll_scanner.sources.files import slashed
from backscroll_scanner.sources.tree import parent_of

_FULL_LOOK_SECONDS = 300  # behind links, events get lost without a word
_CATCH_UP_SECONDS = 0.6
_MOST_WATCHES = 60  # each takes a thread
_MOST_PATHS = 2000
# FSEvents watches only whole trees, so a flat watch would hear each build in an agent's worktrees.
_HAS_FLAT_WATCHES = sys.platform != "darwin"
_EVENTS = [
    events.EventsLostEvent,
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class CannotWatch(Exception):
    pass


class Watcher(events.FileSystemEventHandler):
    """Watches just what the survey looked at: an agent's folder may also hold whole worktrees."""

    notice: str | None = None

    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor = surveyor
        self._tree = surveyor.tree
        self._paths: SimpleQueue[str | None] = SimpleQueue()
        self._watches: dict[tuple[str, bool], ObservedWatch] = {}
        self._looked = time.monotonic()
        self._silent_due = self._looked + LOOK_SECONDS
        self._turns = Turns()
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._paths.put(slashed(os.fsdecode(path)))

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        self.nudge()

    def nudge(self) -> None:
        self._paths.put(None)

    def wait(self) -> set[str] | None:
        """Bring the tree up to date, and give the paths that changed; None if any may have."""
        # Something may have changed before a new watch began.
        changed = None if self._adjust_watches() else self._next_changes()
        if changed is None:
            self._tree.forget_all()
            self._looked = time.monotonic()
        return changed

    def _next_changes(self) -> set[str] | None:
        due = self._looked + _FULL_LOOK_SECONDS
        catch_up = time.monotonic() + _CATCH_UP_SECONDS if self._surveyor.is_behind else due
        silent = None  # planning it takes a pass over all files, which an event need not wait for
        while (now := time.monotonic()) < min(due, catch_up):
            if now >= self._silent_due:
                self._silent_due = now + LOOK_SECONDS
                silent = silent or SilentChanges(self._surveyor, self._turns, self._unwatched())
                if changed := silent.look():
                    return changed
            paths = self._next_paths(min(due, catch_up, self._silent_due))
            if None in paths or len(paths) > _MOST_PATHS:
                return None
            if changed := {path for path in paths if path and self._take_in(path)}:
                return changed
        return set() if catch_up < due else None

    def _next_paths(self, deadline: float) -> set[str | None]:
        paths: set[str | None] = set()
        with suppress(Empty):
            paths.add(self._paths.get(timeout=max(0, deadline - time.monotonic())))
            while True:
                paths.add(self._paths.get_nowait())
        return paths

    def _take_in(self, path: str) -> bool:
        """Update the tree, and say whether a reader can care."""
        tree = self._tree
        if path in self._surveyor.thread_files:
            tree.refresh(path)
            return True
        beneath = f"{path}/"
        for watch in [watch for watch in self._watches if f"{watch[0]}/".startswith(beneath)]:
            self._unwatch(watch)  # its folder was deleted, moved or replaced
        was_listed = path in tree.listings.get(parent_of(path), ())
        asked = (*tree.walked, *tree.listed, *tree.statted)
        if self._is_walked(path) or any(f"{each}/".startswith(beneath) for each in asked):
            if (info := tree.refresh(path)) and info.is_folder and self._is_walked(path):
                # Only a request of our own shows whether a watch was left for the new folder.
                self._watch((path, False))
                self._unwatch((path, False))
            return True
        return parent_of(path) in tree.listed and bool(tree.refresh(path)) != was_listed

    def _is_walked(self, path: str) -> bool:
        return any(path.startswith(f"{top}/") for top in self._tree.walked)

    def _wanted(self) -> set[tuple[str, bool]]:
        tree = self._tree
        walked = tuple(f"{top}/" for top in tree.walked)
        trees = {top for top in tree.walked if not top.startswith(walked) and os.path.isdir(top)}
        covered = tuple(f"{top}/" for top in trees)
        asked = (path for path in (*tree.walked, *tree.statted) if not path.startswith(covered))
        folders = {*map(parent_of, asked), *tree.listed}
        flat = {_nearest_existing(each) for each in folders if not f"{each}/".startswith(covered)}
        # Never the home folder, where everything happens. A new agent's folder is found by polling.
        roots = tuple(f"{location.path}/" for location in self._surveyor.entries)
        flat = {folder for folder in flat if _HAS_FLAT_WATCHES and f"{folder}/".startswith(roots)}
        return {(top, True) for top in trees} | {(folder, False) for folder in flat}

    def _unwatched(self) -> set[str]:
        return (self._tree.listed | self._tree.walked) - {folder for folder, _ in self._watches}

    def _adjust_watches(self) -> bool:
        """Return whether a watch was added."""
        wanted = self._wanted()
        for watch in self._watches.keys() - wanted:
            self._unwatch(watch)
        if len(wanted) > _MOST_WATCHES:
            self._give_up("there are too many folders to watch")
        before = len(self._watches)
        for watch in wanted - self._watches.keys():
            self._watch(watch)
        return len(self._watches) > before

    def _watch(self, watch: tuple[str, bool]) -> None:
        folder, recursive = watch
        try:
            self._watches[watch] = self._observer.schedule(
                self, folder, recursive=recursive, event_filter=_EVENTS, follow_symlink=True
            )
        except (FileNotFoundError, PermissionError):
            pass
        except OSError as error:
            self._give_up(error.strerror or str(error))

    def _unwatch(self, watch: tuple[str, bool]) -> None:
        with suppress(KeyError, OSError):
            self._observer.unschedule(self._watches.pop(watch))

    def _give_up(self, cause: str) -> None:
        self._observer.stop()
        raise CannotWatch(cause)


def _nearest_existing(folder: str) -> str:
    while not os.path.isdir(folder) and folder != parent_of(folder):
        folder = parent_of(folder)
    return folder
