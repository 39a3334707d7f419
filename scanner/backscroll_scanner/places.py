"""Which project a thread belongs to, and what to call the place where it ran."""

import posixpath
import re
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from backscroll_scanner.model import Thread
from backscroll_scanner.wsl_names import distro_of, split_wsl_path

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^@/]*@)?([^/:]*)(?::\d+(?=/))?[:/]*(.*?)(?:\.git)?/*")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/]*@")
# Where agents put the worktrees that they make, which may be long gone.
_NESTED_WORKTREE = re.compile(r"(.+?)/\.(?:\w+/worktrees|worktrees)/[^/]+")
_HOME = re.compile(r"/root|(?:\w:)?/(?:home|[Uu]sers)/[^/]+")
_WINDOWS_PATH = re.compile(r"/?[A-Za-z]:(?:[/\\]|$)|\\\\|//(?:[?.]/|wsl[.$])")
# The long form of a drive or a share, and the slash that a URL has before a drive.
_WINDOWS_PREFIX = re.compile(r"^(?://[?.]/|/)(?=\w:)|(?<=^//)[?.]/unc/", re.IGNORECASE)
_DRIVE_IN_WSL = re.compile(r"^/mnt/([a-z])(?:/|$)")


class Project(Struct, frozen=True):
    id: str
    name: str


def project_of(thread: Thread) -> Project | None:
    """A project is a repository: clones of one remote are one, and worktrees belong to it."""
    folder = thread.repository or thread.cwd
    if folder and distro_of(thread.origin.host):
        folder = _DRIVE_IN_WSL.sub(r"\1:/", folder)
    return _project(thread.remote_url, folder)


def projects_of(thread: Thread) -> list[Project]:
    """Give its own project first, and then those of the folders that it moved to."""
    others = (_project(clone.remote_url, clone.folder) for clone in thread.other_clones)
    return list(filter(None, (project_of(thread), *others)))


def clone_of(thread: Thread) -> str | None:
    """Give the main work tree, as far as it can be told, else the folder."""
    project = _project(None, thread.repository or thread.cwd)
    return project.id if project else None


def project_id(remote_url: str | None, folder: str | None) -> str | None:
    project = _project(remote_url, folder)
    return project.id if project else None


def place_of(thread: Thread) -> str:
    """The repository or worktree, else the folder, else the branch."""
    folder = thread.worktree or thread.cwd
    return base_name(folder) if folder else thread.current_branch or ""


def is_inside(path: str, folder: str) -> bool:
    """Say whether a path is the folder, or lies below it."""
    return f"{one_spelling(path)}/".startswith(one_spelling(folder).rstrip("/") + "/")


@lru_cache(maxsize=8192)
def one_spelling(path: str) -> str:
    """Give what all spellings of a folder have in common, whatever system this runs on."""
    if not _WINDOWS_PATH.match(path):
        return path and posixpath.normpath(path.replace("\\", "/"))
    path = posixpath.normpath(_WINDOWS_PREFIX.sub("", path.replace("\\", "/")))
    return inside[1] if (inside := split_wsl_path(path)) else path.lower()


def without_login(url: str) -> str:
    return _LOGIN_IN_URL.sub("", url)


def is_home(folder: str) -> bool:
    return bool(_HOME.fullmatch(folder)) or Path(folder) == Path.home()


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


@lru_cache(maxsize=8192)
def _project(remote_url: str | None, folder: str | None) -> Project | None:
    remote = _REMOTE.fullmatch(remote_url.strip()) if remote_url else None
    if remote and remote[2].strip("./"):
        return Project(f"{remote[1]}/{remote[2]}".lower(), base_name(remote[2]))
    if not folder:
        return None
    spelling = one_spelling(folder)
    if (nested := _NESTED_WORKTREE.match(spelling)) and not _HOME.fullmatch(nested[1]):
        spelling = nested[1]
    # The name keeps its capitals.
    names = (
        each for each in re.split(r"[/\\]", folder)[::-1] if each.lower() == base_name(spelling)
    )
    return Project(spelling, next(names, base_name(spelling)))
