"""Finds the git repository that a local folder belongs to, without running git."""

import re
import threading
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_PATIENCE_SECONDS = 1.0
_ORIGIN_URL = re.compile(r'^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*@")


class Checkout(Struct, frozen=True):
    repository: str
    worktree: str
    remote_url: str | None


class Repositories:
    def __init__(self) -> None:
        self._found: dict[str, Checkout | None] = {}
        self._hung: set[tuple[str, ...]] = set()

    def checkout_of(self, folder: str) -> Checkout | None:
        """The folder may be on a hung mount, which must not hold up the scan."""
        region = Path(folder).parts[:4]
        if folder not in self._found and region not in self._hung:
            lookup = threading.Thread(target=self._look_up, args=(folder,), daemon=True)
            lookup.start()
            lookup.join(_PATIENCE_SECONDS)
            if lookup.is_alive():
                self._hung.add(region)
        return self._found.get(folder)

    def forget(self) -> None:
        self._found = {}

    def _look_up(self, folder: str) -> None:
        checkout = None
        with suppress(OSError, ValueError):
            checkout = _checkout(Path(folder))
        self._found[folder] = checkout


def without_credentials(url: str | None) -> str | None:
    return url and _CREDENTIALS.sub("", url)


def _checkout(folder: Path) -> Checkout | None:
    if not folder.is_absolute() or not folder.is_dir():
        return None
    folder = folder.resolve()  # one repository, by whatever link it was entered
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if top is None:
        return None
    git = top / ".git"
    if git.is_file():
        git = top / _text(git).removeprefix("gitdir:").strip()
        git = (git / _text(git / "commondir").strip()).resolve()
    url = _ORIGIN_URL.search(_text(git / "config"))
    repository = git.parent if git.name == ".git" else top
    return Checkout(str(repository), str(top), url[1] if url else None)


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(errors="replace") as file:
        return file.read(1 << 16)
