"""Works out which repository a folder belonged to, once the folder is gone.

`git worktree remove` leaves no record, so this goes by what lies nearby: a repository that still
lists the worktree, or one that has the thread's remote or its branch and a fitting name.
"""

import os
import re
from itertools import islice
from pathlib import Path

from msgspec import Struct

from backscroll_scanner.model import Checkout
from backscroll_scanner.places import is_home, project_id
from backscroll_scanner.scan.git_folder import branches_of, checkout_at, worktrees_of

_COMMON_BRANCHES = {"main", "master", "develop", "dev", "trunk"}
_HOLDS_WORKTREES = re.compile(r"(.*[-._])?(worktrees?|trees|wt)")
_MOST_NEIGHBOURS = 500


class Traces(Struct, frozen=True):
    folder: Path
    ground: Path  # the nearest folder above it that is still there
    around: Checkout | None  # that the ground lies in, unless that is a home folder
    nearby: list[Checkout]  # if there is none around


def traces_of(folder: Path) -> Traces | None:
    """Give None if no repository is near, so that no branch or remote would help."""
    if (ground := next((each for each in folder.parents if each.is_dir()), None)) is None:
        return None
    if (around := checkout_at(ground)) and not is_home(around.worktree):
        return Traces(folder, ground, around, [])
    nearby = _repositories_near(ground)
    return Traces(folder, ground, None, nearby) if around or nearby else None


def checkout_that_was(
    traces: Traces, branch: str | None, remote_url: str | None
) -> Checkout | None:
    worktree, nearby = _top_of(traces.folder, traces.ground), traces.nearby
    if around := traces.around:
        found = [around]
        if not _HOLDS_WORKTREES.fullmatch(worktree.parent.name):
            worktree = Path(around.worktree)  # it was an ordinary folder of that
    else:
        found = [each for each in nearby if worktree in worktrees_of(Path(each.repository))]
        found = found or [each for each in nearby if _fits(each, worktree, branch, remote_url)]
    if len(found) != 1 or _differ(found[0].remote_url, remote_url):
        return None
    return Checkout(found[0].repository, worktree.as_posix(), found[0].remote_url, is_guess=True)


def _top_of(folder: Path, ground: Path) -> Path:
    """Give the first lost folder on the way down that did not merely hold worktrees."""
    for part in folder.relative_to(ground).parts:
        ground /= part
        if not (part.startswith(".") or _HOLDS_WORKTREES.fullmatch(part)):
            break
    return ground


def _repositories_near(ground: Path) -> list[Checkout]:
    shelves = (ground, ground.parent) if _HOLDS_WORKTREES.fullmatch(ground.name) else (ground,)
    folders = (each for shelf in shelves for each in islice(shelf.iterdir(), _MOST_NEIGHBOURS))
    tops = (each for each in folders if os.path.isdir(each / ".git"))
    return list(filter(None, map(checkout_at, tops)))


def _fits(near: Checkout, worktree: Path, branch: str | None, remote_url: str | None) -> bool:
    repository = Path(near.repository)
    has_its_name = any(repository.name in part for part in worktree.parts[-2:])
    if remote_url and near.remote_url:
        return has_its_name and not _differ(near.remote_url, remote_url)
    if not branch or branch in _COMMON_BRANCHES:
        return False
    has_the_branchs_name = branch.rpartition("/")[2] in worktree.name
    return (has_its_name or has_the_branchs_name) and branch in branches_of(repository)


def _differ(one: str | None, other: str | None) -> bool:
    """Owners aside, since a repository may have moved."""
    names = {(project_id(url, None) or "").rpartition("/")[2] for url in (one, other) if url}
    return len(names - {""}) > 1
