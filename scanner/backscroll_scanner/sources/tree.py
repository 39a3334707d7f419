"""Remembers a source's listings, so that a change costs one look and not a whole walk."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TypeVar

from backscroll_scanner.sources.files import FileInfo, Files
from backscroll_scanner.sources.regular import NotRegular

T = TypeVar("T")

_PARALLEL_LOOKS = 16  # hides round trips
_DEEPEST = 8  # ends a loop of links
_SOCKET_NAMES = (".sock", ".socket")  # an agent's own, which stand in no file's place


class Tree:
    """It also notes what was asked, which is what has to be watched."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.unreadable: dict[str, str] = {}  # path: cause
        self.passed_over: dict[str, str] = {}  # the same for pipes, sockets and devices
        self.walked: set[str] = set()
        self.listed: set[str] = set()
        self.statted: dict[str, FileInfo | None] = {}
        self.listings: dict[str, dict[str, FileInfo]] = {}
        self._on_the_way: set[str] = set()  # folders that were there, and need no watching

    def stat(self, path: str) -> FileInfo | None:
        if path not in self.statted:
            listing = self.listings.get(parent_of(path))
            self.statted[path] = self._look_at(path) if listing is None else listing.get(path)
        return self.statted[path]

    def probe(self, top: str, path: str) -> FileInfo | None:
        """As `stat`, for one of many guesses. A missing folder is watched for all beneath it."""
        steps = path.removeprefix(top).split("/")[1:-1] if path.startswith(f"{top}/") else []
        for depth in range(len(steps)):
            folder = "/".join((top, *steps[: depth + 1]))
            if folder not in self._on_the_way:
                if not (self.statted[folder] if folder in self.statted else self._look_at(folder)):
                    self.statted[folder] = None
                    return None
                self._on_the_way.add(folder)
        return self.stat(path)

    def list(self, folder: str) -> Iterator[FileInfo]:
        self.listed.add(folder)
        return iter(tuple(self._listing(folder).values()))

    def walk(
        self, top: str, depth: int = _DEEPEST, names: Sequence[str] = ()
    ) -> Iterator[FileInfo]:
        """Yield the files up to `depth` levels down; those in `top` itself are level one.

        `names` says, level by level, which folder to enter; `*` is any.
        """
        self.walked.add(top)
        level = [top]
        for name in (*names, *["*"] * depth)[:depth]:
            self._for_all(self._listing, [each for each in level if each not in self.listings])
            children = [child for folder in level for child in self._listing(folder).values()]
            yield from (child for child in children if not child.is_folder)
            level = [
                child.path for child in children if child.is_folder and name in ("*", child.name)
            ]

    def known(self) -> set[FileInfo]:
        """Give every file and folder that was seen, without a new look."""
        listed = {info for listing in self.listings.values() for info in listing.values()}
        return listed.union(filter(None, self.statted.values()))

    def refresh(self, path: str) -> FileInfo | None:
        """Look at one path again. What was known beneath a folder is forgotten."""
        now = self._look_at(path)
        if (now is None or now.is_folder) and path not in self.passed_over:
            self.forget(path)
        self._note(path, now)
        return now

    def look_again(self, paths: Collection[str], folders: Collection[str] = ()) -> dict[str, bool]:
        """Stat some paths and list some folders anew.

        Give each path that differs, and whether it was there before and still is.
        """
        for path in (*paths, *folders):
            self.unreadable.pop(path, None)
        found: dict[str, FileInfo | None] = {}
        for folder, listing in self._for_all(self._read_folder, folders).items():
            found |= dict.fromkeys(self.listings[folder]) | listing
        found |= self._for_all(self._look_at, paths)
        changes = {}
        for path, now in found.items():
            if (before := self._known(path)) != now:
                changes[path] = bool(before and now and before.is_folder == now.is_folder)
                if not changes[path] and path in self.listings and path not in self.unreadable:
                    self.forget(path)
                self._note(path, now)
        return changes

    def forget(self, folder: str) -> None:
        beneath = folder.rstrip("/") + "/"
        for known in (self.listings, self.statted, self.unreadable, self.passed_over):
            for path in [path for path in known if path == folder or path.startswith(beneath)]:
                del known[path]

    def forget_all(self) -> None:
        for known in (self.listings, self.statted, self.unreadable, self.passed_over):
            known.clear()

    def _known(self, path: str) -> FileInfo | None:
        siblings = self.listings.get(parent_of(path))
        return self.statted.get(path) if siblings is None else siblings.get(path)

    def _note(self, path: str, now: FileInfo | None) -> None:
        if path in self.statted:
            self.statted[path] = now
        if (siblings := self.listings.get(parent_of(path))) is not None:
            if now is None:
                siblings.pop(path, None)
            else:
                siblings[path] = now

    def _look_at(self, path: str) -> FileInfo | None:
        self.passed_over.pop(path, None)
        try:
            return self.files.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except NotRegular as other:
            self._pass_over(other)
            return None
        except OSError as error:
            self.unreadable[path] = cause_of(error)
            return None

    def _pass_over(self, other: NotRegular) -> None:
        if _is_text(other.filename) and not other.filename.endswith(_SOCKET_NAMES):
            self.passed_over[other.filename] = cause_of(other)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(_PARALLEL_LOOKS)

    def _for_all(self, look: Callable[[str], T], paths: Collection[str]) -> dict[str, T]:
        spread = len(paths) > 1 and not self.files.is_local
        results = self._pool.map(look, paths) if spread else map(look, paths)
        return dict(zip(paths, results, strict=True))

    def _listing(self, folder: str) -> dict[str, FileInfo]:
        if folder not in self.listings:
            self.listings[folder] = self._read_folder(folder)
        return self.listings[folder]

    def _read_folder(self, folder: str) -> dict[str, FileInfo]:
        try:
            children = self.files.list(folder)
        except (FileNotFoundError, NotADirectoryError):
            children = []
        except OSError as error:
            self.unreadable[folder] = cause_of(error)
            children = []
        for path in [path for path in tuple(self.passed_over) if parent_of(path) == folder]:
            self.passed_over.pop(path, None)
        named = {}
        for child in children:
            if isinstance(child, NotRegular):
                self._pass_over(child)
            elif _is_text(child.path):
                named[child.path] = child
            else:
                self.unreadable[folder] = "a file name in it is not valid UTF-8"
        return named


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error) or type(error).__name__).lower()


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
