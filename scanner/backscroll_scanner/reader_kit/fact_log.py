"""The layer of a `Recorder` that follows folders, branches, commits, models and tokens."""

import time as clock
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import astuple

from backscroll_scanner.model import (
    Commit,
    Divider,
    Kind,
    Stint,
    Tokens,
)
from backscroll_scanner.reader_kit.branches import Move
from backscroll_scanner.reader_kit.checkout import branch_after, is_within
from backscroll_scanner.reader_kit.commits import commits_in, makes_commit
from backscroll_scanner.reader_kit.event_log import EventLog

_REMEMBERED_FOLDERS = 100
_REMEMBERED_COMMITS = 2000  # and as many stints
_REMEMBERED_COMMITTING = 8
_COMMAND_CHARACTERS = 4000
_MOST_TOKENS = 1 << 53  # beyond it, a count is nonsense and may not fit the index
_QUARTER_HOUR = 900  # every time zone is a whole number of them from UTC


class FactLog(EventLog):
    @property
    def branch(self) -> str | None:
        return self._cursor.branches.recorded

    def inherit(self, inheriting: bool) -> None:
        """Say whether what follows was copied from a parent. Its tokens are not counted."""
        ended = self._cursor.inheriting and not inheriting
        self._cursor.inheriting = inheriting
        if ended and self.count:
            self.divider(Divider.FORK, "Inherited history ends here")

    def work_in(self, folder: str) -> None:
        """Note the folder of the moment. The first is the one that the thread started in."""
        facts = self.facts
        facts.cwd, facts.latest_cwd = facts.cwd or folder, folder
        if (
            folder != facts.cwd
            and folder not in facts.folders
            and len(facts.folders) < _REMEMBERED_FOLDERS
        ):
            facts.folders.append(folder)

    def link_pull_request(self, url: str) -> None:
        """Note one that the thread is linked to. Those of `gh pr create` are noticed unasked."""
        if url and url not in self.facts.pull_requests and not self._cursor.inheriting:
            self.facts.pull_requests.append(url)

    def link_commit(self, position: int, name: str, subject: str = "", branch: str = "") -> None:
        """Note one that a call made. Those that `git commit` prints are noticed unasked."""
        cursor = self._cursor
        is_new = not any(commit.is_named(name) for commit in cursor.commits)
        if is_new and not cursor.inheriting:
            branch = branch or cursor.branches.reached or ""
            cursor.commits.append(Commit(name, subject, branch, position, self.time))
            del cursor.commits[:-_REMEMBERED_COMMITS]

    def watch_for_commit(self, position: int, command: str) -> None:
        """Look for commits in the output of this call, whenever that comes."""
        if makes_commit(command):
            committing = self._cursor.committing
            committing[position] = command[:_COMMAND_CHARACTERS]
            if len(committing) > _REMEMBERED_COMMITTING:
                del committing[min(committing)]

    def record_branch(self, branch: str | None) -> None:
        """Note the branch as the agent recorded it, which ends what was inferred before."""
        branch = branch or None
        trail = self._cursor.branches
        if branch != trail.recorded and self.count and (trail.history or self._cursor.turns):
            self.divider(Divider.BRANCH, f"Now on {branch}" if branch else "Now on no branch")
        trail.record(branch)
        self._note_stint()

    def overrule_branch(self, branch: str | None, *, known: bool = True) -> None:
        """Give the current branch from a side store, or with `known=False` take that back."""
        trail = self._cursor.branches
        trail.overruled, trail.overruling = known, branch or None

    def note_command(self, position: int, command: str, workdir: str | None = None) -> None:
        """Watch for a commit, and for a branch change should the call at `position` succeed."""
        if self._cursor.inheriting or "git" not in command:
            return
        folder = self.facts.latest_cwd or self.facts.cwd
        self.watch_for_commit(position, command)
        if workdir and folder and not is_within(workdir, folder):
            return
        if (target := branch_after(command, folder)) is not None:
            self._cursor.branches.moves.append(Move(position, target))

    def use_model(self, model: str) -> None:
        models = self._cursor.models
        if model and not (models and models[-1] == model):
            models[:] = [*(name for name in models if name != model), model]

    def spend(self, tokens: Tokens, model: str = "") -> None:
        """Count tokens for the time, branch and (unless given) model of the moment.

        Negative numbers correct an earlier count.
        """
        cursor = self._cursor
        if tokens and not cursor.inheriting:
            when = self.time or cursor.last_time or self.facts.started_at
            day = _local_day(when // _QUARTER_HOUR) if when else ""
            if model and model not in cursor.models:
                cursor.models.insert(0, model)
            model = model or (cursor.models[-1] if cursor.models else "")
            bucket = (day, model, cursor.branches.reached or "")
            spent = cursor.usage[bucket] + tokens if bucket in cursor.usage else tokens
            if max(map(abs, astuple(spent))) < _MOST_TOKENS:
                cursor.usage[bucket] = spent

    def declare_tools(self, names: Sequence[str]) -> None:
        """Note the tools that the model has from here on, and show it if they changed."""
        before, now = self._cursor.tools, tuple(names)
        self._cursor.tools = now
        if before is not None and set(before) != set(now):
            changes = [f"+{name}" for name in now if name not in before]
            changes += [f"−{name}" for name in before if name not in now]
            text = f"Tools changed: {', '.join(changes)}"
            self.add(Kind.DIVIDER, text, divider=Divider.TOOLS, tools=now)

    def _note_commits(self, position: int, output: str) -> None:
        if output and (command := self._cursor.committing.get(position)):
            for commit in commits_in(output, command):
                self.link_commit(position, *commit)

    def _note_stint(self) -> None:
        stints, branch = self._cursor.stints, self._cursor.branches.reached or ""
        if branch == (stints[-1].branch if stints else ""):
            return
        if stints and stints[-1].start == self.count:
            stints.pop()
            self._note_stint()
        elif len(stints) < _REMEMBERED_COMMITS:
            stints.append(Stint(branch, self.count, self.time))


@lru_cache(maxsize=64)
def _local_day(quarter_hour: float) -> str:
    return clock.strftime("%Y-%m-%d", clock.localtime(quarter_hour * _QUARTER_HOUR))
