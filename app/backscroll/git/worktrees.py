"""Looks at a repository, and recreates a worktree when asked. Every function blocks.

A history names the folder, so nothing that the repository's own settings name is ever run.
"""

import re
import subprocess

from backscroll.errors import UserError
from backscroll.system.machine import Machine, workplace
from backscroll_scanner.model import Command, Thread

DETACHED = ""

_INERT = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
_NO_FETCHING = {"GIT_ALLOW_PROTOCOL": "none"}
_CHECKOUT_SECONDS = 600
_OWN_FILTER = re.compile(r"(?:^|\0)(?:local|worktree)\0(filter\.[^\0]*)")


def branch_in(machine: Machine, folder: str) -> str | None:
    """Give the branch that is checked out, `DETACHED`, or None if git cannot tell."""
    result = machine.run(_git(folder, "symbolic-ref", "--quiet", "HEAD"))
    if result.stdout.startswith("refs/heads/"):
        return result.stdout.removeprefix("refs/heads/").rstrip("\n")
    return DETACHED if result.returncode == 1 else None


def worktree_holding(machine: Machine, repository: str, branch: str) -> str | None:
    listing = machine.run(_git(repository, "worktree", "list", "--porcelain")).stdout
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
        return machine.run(_git(repository, *question)).returncode == 0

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
    adding = _git(repository, "worktree", "add", "--force", "--no-checkout", "--", worktree, start)
    _require(machine.run(adding))
    filling = _git(worktree, "reset", "--hard", "--no-recurse-submodules")
    environment = filling.env | _without_own_filters(machine, worktree)
    _require(machine.run(Command(filling.argv, env=environment), _CHECKOUT_SECONDS))


def _without_own_filters(machine: Machine, worktree: str) -> dict[str, str]:
    """Blank the repository's filters. The user's global ones, such as LFS, stay."""
    listing = machine.run(_git(worktree, "config", "--list", "--name-only", "--show-scope", "-z"))
    _require(listing)
    names = _OWN_FILTER.findall(listing.stdout)
    environment = {"GIT_CONFIG_COUNT": str(len(names))}
    for number, name in enumerate(names):
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
    return environment


def _git(folder: str, *arguments: str) -> Command:
    return Command(("git", "-C", folder, *_INERT, *arguments), env=_NO_FETCHING)


def _require(result: subprocess.CompletedProcess[str]) -> None:
    if result.returncode:
        raise UserError(f"git could not recreate the worktree: {result.stderr.strip()}")
