"""Finds the changes to a local source for which no file event comes.

FSEvents says nothing of a file, not even that it was made, until its writer closes it, and
Windows delays its word. Nor does an event come from a folder that is not worth a watch.
"""

import sys
from collections.abc import Collection

from backscroll_scanner.scan.polling import Turns, newest_first, with_ancestors
from backscroll_scanner.scan.survey import Surveyor

LOOK_SECONDS = 0.8  # an append still shows within two

_NEWEST_FILES = 32
_NEWEST_FOLDERS = 8
_OTHERS_IN_TURN = 16 if sys.platform == "linux" else 256  # inotify misses only what links hide


class SilentChanges:
    """Stats what is likeliest to change each time, and the rest in turn."""

    def __init__(self, surveyor: Surveyor, turns: Turns, unwatched: Collection[str]) -> None:
        """It holds until the next survey. `unwatched` are folders that were listed or walked."""
        self._surveyor = surveyor
        self._tree = tree = surveyor.tree
        self._turns = turns
        for folder in unwatched:
            tree.stat(folder)
        known = tree.known()
        files = newest_first(info for info in known if info.path in surveyor.thread_files)
        folders = newest_first(info for info in known if info.path in tree.listings)
        walked = tuple(f"{top}/" for top in tree.walked)
        self._others = files[_NEWEST_FILES:] + folders[_NEWEST_FOLDERS:]
        self._likeliest = {
            *files[:_NEWEST_FILES],
            *with_ancestors(folders[:_NEWEST_FOLDERS]).intersection(folders),
            *surveyor.held_open,
            *(path for path in tree.statted if not path.startswith(walked)),
        }

    def look(self) -> set[str]:
        """Bring the tree up to date, and give the changed paths that a reader can care about."""
        tree = self._tree
        others = self._turns.take(self._others, _OTHERS_IN_TURN)
        changes = tree.look_again({*self._likeliest, *others})
        touched = {path for path, stays in changes.items() if stays and path in tree.listings}
        changes |= tree.look_again((), touched)
        return {path for path, stays in changes.items() if not stays or self._is_read(path)}

    def _is_read(self, path: str) -> bool:
        info = self._tree.statted.get(path)
        return path in self._surveyor.thread_files or bool(info and not info.is_folder)
