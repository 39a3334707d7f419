"""A branch's commits: those that its threads recorded, joined with those that git has."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from backscroll.library.library import Library
from backscroll.provenance.blame import COMMAND_SECONDS, Blame, Evidence, Finding
from backscroll.provenance.repository import GitBranch, GitCommit, Repository
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.commits import gives_subject

_LOGGED = "--max-count=5000"
_BLAMED = 40  # of the newest; older commits are matched by hash and message alone


class Standing(StrEnum):
    CHECKED_OUT = "checked_out"
    DEFAULT = "default"
    MERGED = "merged"
    UNMERGED = "unmerged"
    GONE = "gone"

    @property
    def label(self) -> str:
        special = {Standing.DEFAULT: "The default branch", Standing.UNMERGED: "Not merged"}
        return special.get(self, self.replace("_", " ").capitalize())


class BranchCommit(Struct, frozen=True):
    hash: str  # whole, if the repository has it
    subject: str
    time: float | None
    makers: list[Finding]


class CommitCall(Struct, frozen=True):
    thread: Thread
    position: int
    time: float | None
    command: str


def recorded_commits(library: Library, threads: Sequence[Thread], name: str) -> list[BranchCommit]:
    blame = Blame(library, threads)
    commits = {
        commit.hash: BranchCommit(
            commit.hash, commit.subject, commit.time, [blame.finding_for(thread, commit)]
        )
        for thread in threads
        for commit in thread.commits
        if (commit.branch if thread.stints or commit.branch else thread.current_branch) == name
    }
    return sorted(commits.values(), key=lambda commit: commit.time or 0)


def with_repository(
    library: Library,
    threads: Sequence[Thread],
    folder: str,
    name: str,
    recorded: Sequence[BranchCommit],
    calls: Sequence[CommitCall],
) -> tuple[Standing, list[BranchCommit]]:
    """Add the commits that only this branch has, and those that its threads made quietly."""
    repository, blame = Repository(folder), Blame(library, threads)
    branch = repository.branch(name)
    own: list[GitCommit] = []
    if branch.tip and branch.trunk and not branch.is_trunk:
        own = repository.log(branch.tip, f"^{branch.trunk}", _LOGGED)
    since = min(thread.started_at for thread in threads) - COMMAND_SECONDS
    tip = branch.tip or branch.trunk
    lately = repository.log(tip, f"--max-age={max(0, int(since))}", _LOGGED) if tip else []
    unshared, blamed = ({commit.hash for commit in each} for each in (own, own[:_BLAMED]))
    by_start = {commit.hash[:7]: commit for commit in recorded}
    commits = []
    for commit in reversed({each.hash: each for each in (*own, *lately)}.values()):
        known = by_start.pop(commit.hash[:7], None)
        if commit.hash in blamed:
            makers = blame.of_commit(repository.commit(commit.hash))
        else:
            makers = known.makers if known else _quiet_makers(blame, commit, calls)
        if makers or commit.hash in unshared:
            commits.append(BranchCommit(commit.hash, commit.subject, commit.authored_at, makers))
    # The others were squashed or dropped, unless they live on under a new hash.
    subjects = {commit.subject for commit in commits}
    commits += (commit for commit in by_start.values() if commit.subject not in subjects)
    commits.sort(key=lambda commit: commit.time or 0)
    return _standing(branch, is_ahead=bool(own), has_commits=bool(commits)), commits


def _quiet_makers(blame: Blame, commit: GitCommit, calls: Sequence[CommitCall]) -> list[Finding]:
    return [
        blame.finding(call.thread, call.position, Evidence.MESSAGE, "It committed this message")
        for call in calls
        if abs((call.time or 0) - commit.authored_at) <= COMMAND_SECONDS
        and gives_subject(call.command, commit.subject)
    ][-1:]


def _standing(branch: GitBranch, *, is_ahead: bool, has_commits: bool) -> Standing:
    if branch.tip is None:
        return Standing.GONE
    if branch.worktree:
        return Standing.CHECKED_OUT
    if branch.is_trunk:
        return Standing.DEFAULT
    is_new = branch.tip == branch.trunk and not has_commits
    return Standing.UNMERGED if is_ahead or is_new or not branch.trunk else Standing.MERGED
