"""Places each thread by what the others know: few agents record a remote, and remotes move."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from backscroll_scanner.model import Clone, Thread
from backscroll_scanner.places import base_name, clone_of, project_id

_CloneKey = tuple[str | None, str | None]  # host and folder

# Tools keep worktrees far from their repository, under its name or an id followed by its name.
_FAR_WORKTREE = re.compile(r".*/\.?(?:worktrees|workspaces)/([^/]+)/([^/]+)")


class Projects:
    def __init__(self, rows: Iterable[Thread]) -> None:
        oldest_first = sorted(speakers_among(rows), key=lambda row: row.updated_at)
        self._remotes: dict[_CloneKey, str] = {}
        self._moved: dict[str, str] = {}  # the present URL, by the id of a project that moved
        for row in oldest_first:
            self._note(_key(row), row.remote_url)
        for row in oldest_first:
            for clone in row.other_clones:
                if clone.folder == row.repository:  # what that checkout says today
                    self._note(_key(row), clone.remote_url)
        self._repositories: dict[str, set[str]] = {}
        for repository in {row.repository for row in oldest_first if row.repository}:
            self._repositories.setdefault(base_name(repository), set()).add(repository)

    def placed(self, thread: Thread) -> Thread:
        """Give the same object unless there is something to add."""
        if not thread.repository and self._repositories and thread.host is None:
            thread = self._with_repository(thread)
        recorded = thread.remote_url
        if recorded and not self._moved and project_id(recorded, None):
            return thread
        url = self._present(
            recorded if project_id(recorded, None) else self._remotes.get(_key(thread))
        )
        if url == recorded:
            return thread
        former = (Clone(clone_of(thread) or "", recorded),) if project_id(recorded, None) else ()
        return replace(thread, remote_url=url, other_clones=thread.other_clones + former)

    def _note(self, key: _CloneKey, url: str | None) -> None:
        """Another remote in the same folder is the same repository, if a name says so."""
        if not (url and key[1] and (project := project_id(url, None))):
            return
        self._moved.pop(project, None)
        before = project_id(self._remotes.get(key), None)
        names = (base_name(project), base_name(key[1]).lower())
        if before and before != project and base_name(before) in names:
            self._moved[before] = url
        self._remotes[key] = url

    def _present(self, url: str | None) -> str | None:
        for _ in self._moved:
            url = self._moved.get(project_id(url, None) or "", url)
        return url

    def _with_repository(self, thread: Thread) -> Thread:
        if not (far := _FAR_WORKTREE.match(thread.cwd or "")):
            return thread
        remote = project_id(self._present(thread.remote_url), None)
        fitting = [
            repository
            for name in set(far.groups())
            for repository in self._repositories.get(name, ())
            if remote in (None, project_id(self._remotes.get((None, repository)), None))
        ]
        return (
            replace(thread, repository=fitting[0], worktree=far[0]) if len(fitting) == 1 else thread
        )


def speakers_among(rows: Iterable[Thread]) -> list[Thread]:
    """Thousands of threads share a few folders, so the newest of each speaks for the rest."""
    speakers: dict[tuple[object, ...], Thread] = {}
    for row in rows:
        if row.repository or row.remote_url:
            place = (row.origin.host, row.repository or row.cwd, row.remote_url, row.other_clones)
            if row.updated_at > speakers.setdefault(place, row).updated_at:
                speakers[place] = row
    return list(speakers.values())


def _key(thread: Thread) -> _CloneKey:
    return thread.origin.host, clone_of(thread)
