"""Reads the few files of a local `.git` folder that say what it is, without running git."""

import re
from pathlib import Path

from backscroll_scanner.model import Checkout
from backscroll_scanner.sources.regular import open_regular

_ORIGIN_URL = re.compile(r'^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)
_PACKED_BRANCH = re.compile(r" refs/(?:heads|remotes/[^/\s]+)/(\S+)")
_MERGED_BRANCH = re.compile(r"\tmerge (\S+):")
_MOST_BYTES = 4 << 20


def checkout_at(folder: Path) -> Checkout | None:
    """Give the checkout that an existing folder is in."""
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
    return Checkout(repository.as_posix(), top.as_posix(), url[1] if url else None)


def worktrees_of(repository: Path) -> list[Path]:
    """Git goes on listing a worktree that was deleted without its help."""
    return [Path(_text(each).strip()).parent for each in repository.glob(".git/worktrees/*/gitdir")]


def branches_of(repository: Path) -> set[str]:
    """Give those that it has, those of its remotes, and those that it merged."""
    git = repository / ".git"
    shelves = (git / "refs/heads", *git.glob("refs/remotes/*"))
    return {
        *(ref.relative_to(shelf).as_posix() for shelf in shelves for ref in shelf.rglob("*")),
        *_PACKED_BRANCH.findall(_text(git / "packed-refs")),
        *_MERGED_BRANCH.findall(_text(git / "logs/HEAD")),
    }


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with open_regular(path) as file:
        return file.read(_MOST_BYTES).decode(errors="replace")
