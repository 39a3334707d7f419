"""What a reader writes to. It holds the bookkeeping that is the same for every agent."""

import math
import re
import time as clock
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar, Unpack

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from backscroll_scanner import limits
from backscroll_scanner.model import (
    Action,
    Cause,
    Commit,
    Divider,
    Event,
    EventDetails,
    EventFields,
    Failure,
    FileChange,
    Kind,
    Place,
    Problem,
    Status,
    Stint,
    Tokens,
)
from backscroll_scanner.reader_kit.branches import Move
from backscroll_scanner.reader_kit.checkout import branch_after, is_within
from backscroll_scanner.reader_kit.clipping import Clip, clip, clipped
from backscroll_scanner.reader_kit.commits import commits_in, makes_commit
from backscroll_scanner.reader_kit.cursor import Cursor, Facts, OpenCall, Turn
from backscroll_scanner.reader_kit.delta import Amendment, Delta, Extension, Undo
from backscroll_scanner.reader_kit.errors import Rewritten

StateT = TypeVar("StateT", bound=Struct)

_REMEMBERED_TURNS = 200
_REMEMBERED_CALLS = 256
_REMEMBERED_FOLDERS = 100
_REMEMBERED_COMMITS = 2000  # and as many stints
_REMEMBERED_COMMITTING = 8
_COMMAND_CHARACTERS = 4000
_KIND_CHARACTERS = 80
_MOST_TOKENS = 1 << 53  # beyond it, a count is nonsense and may not fit the index
_PULL_REQUEST = re.compile(r"^https://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+(?=\s*$)", re.MULTILINE)
_BATCH_BYTES = 4 * limits.MIB
_QUARTER_HOUR = 900  # every time zone is a whole number of them from UTC


class Recorder:
    """Collects a thread's changes, and hands them on in batches.

    Events take the positions 0, 1, 2 and so on. `time` and `place` describe the record being
    read: a reader sets them, and each event that it adds then carries them.
    """

    def __init__(
        self,
        cursor: Cursor | None,
        deliver: Callable[[Delta, Cursor], None],
        check_bytes: float = math.inf,
        clip_event: Clip = clipped,
    ) -> None:
        self._clipped = clip_event
        self.time: float | None = None
        self.place: Place | None = None
        self._deliver = deliver
        self._check_bytes = check_bytes
        self._unchecked = False
        self._cursor = cursor or Cursor()
        self._state: Struct | None = None
        self._delta = Delta(restart=cursor is None, first=self._cursor.count)

    @property
    def facts(self) -> Facts:
        return self._cursor.facts

    @property
    def count(self) -> int:
        """The position of the next event."""
        return self._cursor.count

    @property
    def branch(self) -> str | None:
        return self._cursor.branches.recorded

    @property
    def turn_is_open(self) -> bool:
        turns = self._cursor.turns
        return bool(turns) and not turns[-1].ended

    @property
    def has_open_calls(self) -> bool:
        """Whether a call of the latest turn still waits for its result."""
        turns, calls = self._cursor.turns, self._cursor.open_calls
        return bool(calls) and calls[-1].position >= (turns[-1].start if turns else 0)

    def state(self, kind: type[StateT]) -> StateT:
        """Give the reader's own small, mutable state, which is saved with each batch."""
        if not isinstance(self._state, kind):
            saved = self._cursor.reader_state
            try:
                self._state = msgspec.msgpack.decode(saved, type=kind) if saved else kind()
            except msgspec.DecodeError as error:
                raise Rewritten from error
        return self._state

    def start_over(self) -> None:
        """Drop all that was read before. For formats that are read whole each time."""
        self._cursor, self._state, self._delta = Cursor(), None, Delta(restart=True)

    # Events

    def add(self, kind: Kind, text: str = "", **fields: Unpack[EventFields]) -> int:
        """Append an event, given as the fields of `Event`, and return its position."""
        cursor = self._cursor
        if kind is not Kind.DIVIDER:
            self._note_time()
        fields.setdefault("place", self.place)
        event = Event(kind, text, self.time, inherited=cursor.inheriting, **fields)
        self._delta.events.append(self._clipped(event))
        cursor.count += 1
        return cursor.count - 1

    def prompt(self, text: str, **fields: Unpack[EventDetails]) -> int:
        """Add what the person typed. It begins no turn by itself."""
        self.suggest_title(text)
        return self.add(Kind.USER, text, **fields)

    def suggest_title(self, text: str) -> None:
        """Title the thread as its first prompt would, unless one came before."""
        if self._cursor.first_prompt is None and text.strip():
            self._cursor.first_prompt = (self.count, title_from(text))

    def reply(self, text: str) -> int | None:
        if not text or text.isspace():
            return None
        if self._cursor.turns:
            self._cursor.turns[-1].replied = True
        return self.add(Kind.ASSISTANT, text)

    def reasoning(self, text: str) -> int | None:
        return self.add(Kind.REASONING, text) if text.strip() else None

    def context(self, text: str) -> int | None:
        return self.add(Kind.CONTEXT, text) if text.strip() else None

    def divider(self, divider: Divider, text: str = "") -> int:
        return self.add(Kind.DIVIDER, text, divider=divider)

    def call(
        self,
        call_id: str,
        name: str,
        input: str,
        action: Action = Action.OTHER,
        *,
        workdir: str | None = None,
        **fields: Unpack[EventDetails],
    ) -> int:
        """Add an unfinished call. `workdir` is where a command runs, if not in the thread's."""
        cursor = self._cursor
        if cursor.turns:
            cursor.turns[-1].replied = False
        if cursor.early_results and (at := cursor.early_results.pop(call_id, None)) is not None:
            self.amend(at, name=name, input=input, action=action, place=self.place, **fields)
            return at
        if action is Action.RUN:
            self.note_command(self.count, input, workdir)
        opens = action is Action.RUN and "pr create" in input
        cursor.open_calls.append(OpenCall(call_id, name, self.count, self.time, opens))
        del cursor.open_calls[:-_REMEMBERED_CALLS]
        return self.add(
            Kind.TOOL, name=name, input=input, action=action, status=Status.UNFINISHED, **fields
        )

    def result(
        self,
        call_id: str,
        output: str,
        status: Status,
        *,
        name: str = "",
        **fields: Unpack[EventDetails],
    ) -> int:
        """Join a result to its call, by id, name (if given) and occurrence.

        A result without a call becomes an event of its own, which a later call may complete.
        """
        call = self._take_call(call_id, name)
        if call is None:
            if call_id and len(self._cursor.early_results) < _REMEMBERED_CALLS:
                self._cursor.early_results[call_id] = self.count
            return self.add(
                Kind.TOOL,
                name=name or "tool",
                output=output,
                status=status,
                result_place=self.place,
                **fields,
            )
        if call.opens_pull_request:
            for url in _PULL_REQUEST.findall(output):
                self.link_pull_request(url)
        self._note_time()
        if (
            fields.get("duration") is None
            and self.time
            and call.time
            and not self._cursor.inheriting
        ):
            fields["duration"] = round(max(0.0, self.time - call.time), 3)
        self.amend(call.position, output=output, status=status, result_place=self.place, **fields)
        return call.position

    def amend(
        self, position: int, *, text: str | None = None, **fields: Unpack[EventFields]
    ) -> None:
        """Replace some fields of an earlier event."""
        if self._cursor.branches.moves:
            succeeded = fields["status"] is Status.OK if "status" in fields else None
            self._cursor.branches.settle(position, succeeded, fields.get("output", "")[:10_000])
            self._note_stint()
        self._note_commits(position, fields.get("output", ""))
        delta, new = self._delta, fields if text is None else {**fields, "text": text}
        if position >= delta.first:
            at = position - delta.first
            delta.events[at] = self._clipped(replace(delta.events[at], **new), new)
        else:
            delta.edits.append(Amendment.of(position, new, self._clipped))

    def extend(
        self,
        position: int,
        *,
        output: str = "",
        steps: str = "",
        changes: tuple[FileChange, ...] = (),
    ) -> None:
        """Add to an earlier call what came later: a report, or a sub-agent's steps and edits."""
        self._note_commits(position, output)
        delta, extension = self._delta, Extension(position, output, steps, changes)
        if position >= delta.first:
            at = position - delta.first
            delta.events[at] = extension.applied_to(delta.events[at], self._clipped)
        else:
            delta.edits.append(extension)

    def undo(self, start: int, stop: int | None = None, *, undone: bool = True) -> None:
        """Mark a range of events, by default up to the latest, as undone (or as live again)."""
        cursor, delta = self._cursor, self._delta
        stop = self.count if stop is None else stop
        if start < delta.first:
            delta.edits.append(Undo(start, min(stop, delta.first), undone))
        for at in range(max(0, start - delta.first), stop - delta.first):
            delta.events[at] = replace(delta.events[at], undone=undone)
        if undone:
            cursor.turns = [turn for turn in cursor.turns if not start <= turn.start < stop]
            cursor.open_calls = [c for c in cursor.open_calls if not start <= c.position < stop]
            if cursor.first_prompt and start <= cursor.first_prompt[0] < stop:
                cursor.first_prompt = None

    # Turns

    def begin_turn(self) -> None:
        """Begin a turn. One that is still open never ended, so it was killed."""
        if self.turn_is_open and self._cursor.turns[-1].start < self.count:
            now, self.time = self.time, self._cursor.last_time
            self.fail(Failure(Cause.KILLED))
            self.time = now
        elif self.turn_is_open:
            return
        self._cursor.early_results.clear()
        self._cursor.turns.append(Turn(self.count))
        del self._cursor.turns[:-_REMEMBERED_TURNS]

    def continue_turn(self) -> None:
        """Open the latest turn again. For agents whose turns have no end marker."""
        turn = self._latest_turn()
        turn.ended, turn.cause = False, None

    def complete(self) -> None:
        turn = self._latest_turn()
        turn.ended, turn.cause, turn.ending_unknown = True, None, False

    def end_unrecorded(self) -> None:
        """End an open turn in a format that does not say how turns end, so it was not killed."""
        if self.turn_is_open:
            self.complete()
            self._latest_turn().ending_unknown = True

    def fail(self, failure: Failure) -> int:
        """End the turn as failed or, by its cause, interrupted."""
        turn = self._latest_turn()
        turn.ended, turn.cause = True, failure.cause
        trail = self._cursor.branches
        failure = replace(
            failure,
            message=clip(failure.message),
            tools=failure.tools or self._cursor.tools or (),
            branch=failure.branch or trail.reached,
            commit=failure.commit or self.facts.commit,
        )
        return self.add(Kind.ERROR, failure.message, failure=failure)

    # The thread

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
        folder = self.facts.latest_cwd or self.facts.cwd
        if self._cursor.inheriting or "git" not in command:
            return
        self.watch_for_commit(position, command)
        if workdir and folder and not is_within(workdir, folder):
            return
        if (target := branch_after(command, folder)) is not None:
            self._cursor.branches.moves.append(Move(position, target))

    def use_model(self, model: str) -> None:
        models = self._cursor.models
        if model and model not in models[-1:]:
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

    def note_unread(self, kind: str) -> None:
        """Count a record of a kind that the reader neither reads nor passes over on purpose."""
        unread, kind = self._cursor.unread, kind[:_KIND_CHARACTERS]
        if kind in unread or len(unread) < limits.PROBLEMS_PER_THREAD:
            unread[kind] = unread.get(kind, 0) + 1

    def skip(self, file: str, cause: str, line: int | None = None) -> None:
        """Count a line or row that could not be read."""
        self._cursor.skipped_lines += 1
        self.warn(file, cause, line)

    def warn(self, file: str, cause: str, line: int | None = None) -> None:
        problem, problems = Problem(file, cause, line), self._cursor.problems
        if len(problems) < limits.PROBLEMS_PER_THREAD and problem not in problems:
            problems.append(problem)

    # Batches

    def checks_whole(self, size: int) -> bool:
        """Say whether to check this many old bytes for edits now. If not, a later read will."""
        self._unchecked |= size > self._check_bytes
        return size <= self._check_bytes

    def advance(self, size: int) -> None:
        """Count bytes as read. Call it only when the reader's state accounts for them."""
        self._delta.bytes_read += size
        if self._delta.bytes_read >= _BATCH_BYTES:
            self.flush()

    def flush(self, *, final: bool = False) -> None:
        if self._state is not None:
            self._cursor.reader_state = msgspec.msgpack.encode(self._state)
        delta, self._delta = self._delta, Delta(first=self.count)
        delta.final, delta.unchecked = final, self._unchecked
        self._deliver(delta, self._cursor)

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

    def _note_time(self) -> None:
        cursor, time = self._cursor, self.time
        if time is not None and not cursor.inheriting and time > (cursor.last_time or 0):
            cursor.first_time, cursor.last_time = cursor.first_time or time, time

    def _latest_turn(self) -> Turn:
        if not self._cursor.turns:
            self._cursor.turns.append(Turn(0))
        return self._cursor.turns[-1]

    def _take_call(self, call_id: str, name: str) -> OpenCall | None:
        """Ids recur, so a call of this turn is preferred to one that an earlier turn left open."""
        calls, turns = self._cursor.open_calls, self._cursor.turns
        if len(calls) == 1 and calls[0].id == call_id and not name:
            return calls.pop()
        fitting = [call for call in calls if call.id == call_id and name in ("", call.name)]
        if not fitting:
            return None
        start = turns[-1].start if turns else 0
        call = next((call for call in fitting if call.position >= start), fitting[-1])
        calls.remove(call)
        return call


def title_from(text: str) -> str:
    title = " ".join(text[: 8 * limits.TITLE_CHARACTERS].split())
    if len(title) > limits.TITLE_CHARACTERS:
        return title[: limits.TITLE_CHARACTERS - 1] + "…"
    return title


@lru_cache(maxsize=64)
def _local_day(quarter_hour: float) -> str:
    return clock.strftime("%Y-%m-%d", clock.localtime(quarter_hour * _QUARTER_HOUR))
