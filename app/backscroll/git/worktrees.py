"""Looks at a repository, and recreates a worktree when asked. Every function blocks."""

import re

from backscroll.errors import UserError
from backscroll.git.guarded import Git, GitFailed
from backscroll.system.machine import Machine, workplace
from backscroll_scanner.model import Thread

DETACHED = ""

_CHECKOUT_SECONDS = 600


def branch_in(machine: Machine, folder: str) -> str | None:
    """Give the branch that is checked out, `DETACHED`, or None if git cannot tell."""
    result = Git(machine, folder).run("symbolic-ref", "--quiet", "HEAD")
    if result.stdout.startswith("refs/heads/"):
        return result.stdout.removeprefix("refs/heads/").rstrip("\n")
    return DETACHED if result.returncode == 1 else None


def worktree_holding(machine: Machine, repository: str, branch: str) -> str | None:
    listing = Git(machine, repository).run("worktree", "list", "--porcelain").stdout
    for first, *others in (block.split("\n") for block in listing.split("\n\n")):
        folder = first.removeprefix("worktree ")
        if f"branch refs/heads/{branch}" in others and not machine.lacks_folder(folder):
            return folder
    return None


def starting_point(thread: Thread) -> str | None:
    """Give the thread's branch, else its commit, if its lost worktree can be made from that."""
    machine, repository, worktree = workplace(thread), thread.repository, thread.worktree
    if not (repository and worktree and machine.lacks_folder(worktree)):
        return None

    def exists(*question: str) -> bool:
        return Git(machine, repository).run(*question).returncode == 0

    branch, commit = thread.current_branch, thread.commit or ""
    if branch and exists("show-ref", "--verify", f"refs/heads/{branch}"):
        return branch
    if re.fullmatch("[0-9a-f]{7,64}", commit) and exists("cat-file", "-e", commit):
        return commit
    return None


def recreate_worktree(thread: Thread) -> None:
    """Check the thread's branch out again where its worktree was. Only the user may ask this."""
    machine, repository, worktree = workplace(thread), thread.repository, thread.worktree
    if not (repository and worktree and (start := starting_point(thread))):
        raise UserError("The worktree is still there, or its repository or branch is gone too.")
    if holder := worktree_holding(machine, repository, start):
        raise UserError(f"{start} is already checked out in {holder}.")
    # --force, because git may still list the lost worktree. Files come in a second step, since
    # only the new worktree can say which filters apply in it.
    adding = ("add", "--force", "--no-checkout", "--", worktree, start)
    try:
        Git(machine, repository).output("worktree", *adding)
        Git(machine, worktree).output("reset", "--hard", seconds=_CHECKOUT_SECONDS)
    except GitFailed as error:
        raise UserError(f"git could not recreate the worktree: {error}") from error
