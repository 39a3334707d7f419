"""Finds the git repositories that a thread's local folders belong to."""

import re
import threading
from pathlib import Path

from msgspec.structs import replace

from backscroll_scanner.model import Checkout, Clone, Thread
from backscroll_scanner.places import is_inside, project_id
from backscroll_scanner.scan.git_folder import checkout_at
from backscroll_scanner.scan.lost_worktrees import checkout_that_was, traces_of

_PATIENCE_SECONDS = 1.0
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")

_Question = tuple[str, str | None, str | None]  # a folder, and the branch and remote seen in it


class Repositories:
    def __init__(self) -> None:
        # By the folder alone, wherever branch and remote make no difference.
        self._found: dict[_Question | str, Checkout | None] = {}
        self._hung: set[tuple[str, ...]] = set()

    def place(self, thread: Thread, known: dict[str, Checkout]) -> Thread:
        """Fill in where a thread worked. `known` outlasts this, since a worktree may be removed."""
        clues = (thread.branch or next(iter(thread.branches), None), thread.remote_url)
        for folder in thread.all_folders if thread.host is None else ():
            found = self.checkout_of(folder, *clues if folder == thread.cwd else ())
            if found and not (found.is_guess and folder in known):
                known[folder] = replace(found, remote_url=_without_credentials(found.remote_url))
        own = known.get(thread.cwd or "")
        thread = replace(
            thread,
            repository=own and own.repository,
            worktree=own and own.worktree,
            remote_url=_without_credentials(thread.remote_url) or (own and own.remote_url),
        )
        return replace(thread, other_clones=_other_clones(thread, known))

    def checkout_of(
        self, folder: str, branch: str | None = None, remote_url: str | None = None
    ) -> Checkout | None:
        """The folder may be on a hung mount, which must not hold up the scan."""
        question, found = (folder, branch, remote_url), self._found
        is_new = folder not in found and question not in found
        if is_new and (region := Path(folder).parts[:4]) not in self._hung:
            lookup = threading.Thread(target=_look_up, args=(question, found), daemon=True)
            lookup.start()
            lookup.join(_PATIENCE_SECONDS)
            if lookup.is_alive():
                self._hung.add(region)
        return found.get(folder) or found.get(question)

    def forget(self) -> None:
        self._found = {}


def _look_up(question: _Question, found: dict[_Question | str, Checkout | None]) -> None:
    name, branch, remote_url = question
    folder = Path(name)
    try:
        if not folder.is_absolute():
            found[name] = None
        elif folder.is_dir():
            checkout = checkout_at(folder)
            found[name if checkout else question] = checkout  # a new branch may mean `git init`
        elif traces := traces_of(folder):
            found[question] = checkout_that_was(traces, branch, remote_url)
        else:
            found[name] = None
    except (OSError, ValueError):
        found[question] = None


def _other_clones(thread: Thread, known: dict[str, Checkout]) -> tuple[Clone, ...]:
    """A folder below a thread's own repository is no project, unless it is a repository too."""
    clones = []
    is_in_git = bool(thread.repository or thread.remote_url or thread.branches)
    for folder in thread.all_folders:
        if checkout := known.get(folder):
            clones.append(Clone(checkout.repository, checkout.remote_url))
        elif not (is_in_git and is_inside(folder, thread.worktree or thread.cwd or folder)):
            clones.append(Clone(folder))
    own = project_id(thread.remote_url, thread.repository or thread.cwd)
    others = (each for each in clones if project_id(each.remote_url, each.folder) != own)
    return tuple(dict.fromkeys(each for each in others if each != Clone(thread.repository or "")))


def _without_credentials(url: str | None) -> str | None:
    return url and _CREDENTIALS.sub("", url)
