"""Remembers a source's listings, so that a change costs one look and not a whole walk."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from backscroll_scanner.sources.files import FileInfo, Files

_PARALLEL_LISTINGS = 16  # hides round trips
_DEEPEST = 8  # ends a loop of links


class Tree:
    """It also notes what was asked, which is what has to be watched."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.unlistable: dict[str, str] = {}  # folder: cause
        self.walked: set[str] = set()
        self.listed: set[str] = set()
        self.statted: dict[str, FileInfo | None] = {}
        self.listings: dict[str, dict[str, FileInfo]] = {}

    def stat(self, path: str) -> FileInfo | None:
        if path not in self.statted:
            listing = self.listings.get(parent_of(path))
            self.statted[path] = self._look_at(path) if listing is None else listing.get(path)
        return self.statted[path]

    def list(self, folder: str) -> Iterator[FileInfo]:
        self.listed.add(folder)
        return iter(tuple(self._listing(folder).values()))

    def walk(self, top: str, depth: int = _DEEPEST) -> Iterator[FileInfo]:
        """Yield the files up to `depth` levels down; those in `top` itself are level one."""
        self.walked.add(top)
        level = [top]
        for _ in range(depth):
            self._prefetch([folder for folder in level if folder not in self.listings])
            children = [child for folder in level for child in self._listing(folder).values()]
            yield from (child for child in children if not child.is_folder)
            level = [child.path for child in children if child.is_folder]

    def refresh(self, path: str) -> FileInfo | None:
        """Look at one path again. What was known beneath a folder is forgotten."""
        now = self._look_at(path)
        if now is None or now.is_folder:
            self.forget(path)
        if path in self.statted:
            self.statted[path] = now
        if (siblings := self.listings.get(parent_of(path))) is not None:
            if now is None:
                siblings.pop(path, None)
            else:
                siblings[path] = now
        return now

    def forget(self, folder: str) -> None:
        beneath = folder.rstrip("/") + "/"
        for known in (self.listings, self.statted, self.unlistable):
            for path in [path for path in known if path == folder or path.startswith(beneath)]:
                del known[path]

    def forget_all(self) -> None:
        for known in (self.listings, self.statted, self.unlistable):
            known.clear()

    def _look_at(self, path: str) -> FileInfo | None:
        try:
            return self.files.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            self.unlistable[path] = cause_of(error)
            return None

    def _prefetch(self, folders: Sequence[str]) -> None:
        if len(folders) > 1 and not self.files.is_local:
            with ThreadPoolExecutor(_PARALLEL_LISTINGS) as pool:
                for _ in pool.map(self._listing, folders):
                    pass

    def _listing(self, folder: str) -> dict[str, FileInfo]:
        if folder not in self.listings:
            try:
                children = self.files.list(folder)
            except (FileNotFoundError, NotADirectoryError):
                children = []
            except OSError as error:
                self.unlistable[folder] = cause_of(error)
                children = []
            named = {child.path: child for child in children if _is_text(child.path)}
            if len(named) < len(children):
                self.unlistable[folder] = "a file name in it is not valid UTF-8"
            self.listings[folder] = named
        return self.listings[folder]


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error) or type(error).__name__).lower()


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
