"""Which project a thread is in, when folders and remotes have come and gone."""

import shutil

import pytest

from backscroll.library.projects import Projects
from backscroll.library.selection import select, within_project_of
from backscroll_scanner.index.query import parse
from backscroll_scanner.places import project_of
from backscroll_scanner.scan.repositories import Repositories
from tests.support.indexing import thread_named
from tests.support.real_codex import git, make_repository


@pytest.fixture
def mill(home):
    (home / "code").mkdir()
    return make_repository(home / "code/mill")


def placed(*threads):
    rows = [Repositories().place(thread, {}) for thread in threads]
    return list(map(Projects(rows).placed, rows))


def in_folder(folder, name="0", **fields):
    return thread_named(name, cwd=str(folder), **fields)


def found(threads, query):
    return [t.id for t in select(threads, parse(query), everything=True, spawned=True).threads]


@pytest.mark.parametrize(
    "place",
    [
        "code/mill-hook",
        "code/hook-retry",
        "code/mill.worktrees/a",
        "code/mill/.tool/worktrees/a",
        ".tool/worktrees/1a2b/mill",
        "tool/workspaces/mill/oslo",
    ],
)
def test_a_removed_worktree_stays_with_its_repository(home, mill, place):
    git(mill, "worktree", "add", "-b", "fix/hook-retry", str(home / place))
    git(mill, "worktree", "remove", str(home / place))
    _, lost = placed(in_folder(mill), in_folder(home / place / "src", branch="fix/hook-retry"))
    assert (lost.repository, lost.worktree) == (str(mill), str(home / place))


def test_a_deleted_worktree_is_known_to_git_whatever_its_name(home, mill):
    git(mill, "worktree", "add", "--detach", str(home / "code/x"))
    shutil.rmtree(home / "code/x")
    assert placed(in_folder(home / "code/x"))[0].repository == str(mill)


@pytest.mark.parametrize(
    ("name", "branch"), [("mill-docs", "main"), ("mill-docs", "theirs"), ("oven", "fix/a")]
)
def test_a_deleted_neighbour_is_not_taken_for_a_worktree(home, mill, name, branch):
    git(mill, "branch", "fix/a")
    assert project_of(placed(in_folder(home / "code" / name, branch=branch))[0]).name == name


def test_a_repository_that_changed_owner_is_one_project(mill):
    old, new = "git@example.com:ann/mill.git", "https://example.com/acme/mill"
    git(mill, "remote", "add", "origin", new)
    threads = placed(
        in_folder(mill, "0", remote_url=old),
        in_folder("/elsewhere/mill", "1", remote_url=old),
        in_folder("/elsewhere/new", "2", remote_url=new),
    )
    assert {project_of(thread).id for thread in threads} == {"example.com/acme/mill"}
    assert found(threads, "project:=example.com/ann/mill") == ["0", "1"]


def test_repositories_that_only_shared_a_folder_stay_apart():
    urls = (f"https://example.com/acme/{name}" for name in ("mill", "oven"))
    threads = placed(*(in_folder("/gone/workspace", remote_url=url) for url in urls))
    assert [project_of(thread).name for thread in threads] == ["mill", "oven"]


def test_a_thread_is_found_under_each_folder_that_it_worked_in(home, mill):
    (mill / "src").mkdir()
    git(mill, "worktree", "add", "-b", "side", str(home / "code/mill-side"))
    threads = placed(
        in_folder(home / "code", "moved", folders=(str(mill / "src"),), latest_cwd=str(home)),
        in_folder(home / "code/mill-side", "side"),
        in_folder("/gone/oven", "far", branches=("main",), folders=("/gone/oven/src",)),
    )
    assert found(threads, "project:mill") == ["moved", "side"]
    assert found(threads, "project:src") == []
    assert found(threads, f"folder:{mill}") == found(threads, "folder:~/code/mill/") == ["moved"]
    assert found(threads, "folder:oven/src") == ["far"]
    assert [thread.id for thread in within_project_of(str(mill), threads)] == ["moved", "side"]


def test_a_filter_takes_a_list():
    threads = [thread_named("0", starred=True), thread_named("1", headless=True), thread_named("2")]
    assert found(threads, "is:starred,headless agent:pi,codex host:box,local") == ["0", "1"]
    assert found(threads, "-agent:pi,codex") == []


def test_a_folder_that_becomes_a_repository_is_looked_at_again(home):
    repositories, folder = Repositories(), home / "new"
    folder.mkdir()
    assert repositories.checkout_of(str(folder)) is None
    git(folder, "init")
    assert repositories.checkout_of(str(folder), "main").worktree == folder.resolve().as_posix()
