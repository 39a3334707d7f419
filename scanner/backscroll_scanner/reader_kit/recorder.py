"""What a reader writes to. It holds the bookkeeping that is the same for every agent."""

import re
from collections.abc import Mapping
from typing import Any, Unpack

from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.model import (
    Action,
    Cause,
    Event,
    EventDetails,
    EventFields,
    Failure,
    FileChange,
    Kind,
    Status,
)
from backscroll_scanner.reader_kit.clipping import clip
from backscroll_scanner.reader_kit.cursor import OpenCall, Turn
from backscroll_scanner.reader_kit.delta import Amendment, Extension, Undo
from backscroll_scanner.reader_kit.fact_log import FactLog

_REMEMBERED_TURNS = 200
_REMEMBERED_CALLS = 256
_PULL_REQUEST = re.compile(r"^https://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+(?=\s*$)", re.MULTILINE)


class Recorder(FactLog):
    """Takes messages, calls and turns. Its bases take the thread's facts, and keep the batches."""

    @property
    def turn_is_open(self) -> bool:
        turns = self._cursor.turns
        return bool(turns) and not turns[-1].ended

    @property
    def has_open_calls(self) -> bool:
        """Whether a call of the latest turn still waits for its result."""
        turns, calls = self._cursor.turns, self._cursor.open_calls
        return bool(calls) and calls[-1].position >= (turns[-1].start if turns else 0)

    # Events

    def prompt(self, text: str, **fields: Unpack[EventDetails]) -> int:
        """Add what the person typed. It begins no turn by itself."""
        self.suggest_title(text)
        return self.add(Kind.USER, text, **fields)

    def suggest_title(self, text: str) -> None:
        """Title the thread as its first prompt would, unless one came before."""
        if self._cursor.first_prompt is None and text.strip():
            self._cursor.first_prompt = (self.count, title_from(text))

    def reply(self, text: str) -> int | None:
        position = self._add_text(Kind.ASSISTANT, text)
        if position is not None and self._cursor.turns:
            self._cursor.turns[-1].replied = True
        return position

    def reasoning(self, text: str) -> int | None:
        return self._add_text(Kind.REASONING, text)

    def context(self, text: str) -> int | None:
        return self._add_text(Kind.CONTEXT, text)

    def call(
        self,
        call_id: str,
        name: str,
        input: str,
        action: Action = Action.OTHER,
        *,
        workdir: str | None = None,
        changes: tuple[FileChange, ...] = (),
    ) -> int:
        """Add an unfinished call. `workdir` is where a command runs, if not in the thread's."""
        cursor = self._cursor
        if cursor.turns:
            cursor.turns[-1].replied = False
        if cursor.early_results and (at := cursor.early_results.pop(call_id, None)) is not None:
            self.amend(at, name=name, input=input, action=action, place=self.place, changes=changes)
            return at
        if runs := action is Action.RUN:
            self.note_command(self.count, input, workdir)
        opens = runs and "pr create" in input
        cursor.open_calls.append(OpenCall(call_id, name, self.count, self.time, opens))
        del cursor.open_calls[:-_REMEMBERED_CALLS]
        self._note_time()
        event = Event(
            Kind.TOOL,
            time=self.time,
            place=self.place,
            inherited=cursor.inheriting,
            name=name,
            action=action,
            input=input,
            status=Status.UNFINISHED,
            changes=changes,
        )
        return self._append(event)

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
            fields["duration"] = round(self.time - call.time, 3) if self.time > call.time else 0.0
        self._amend(
            call.position,
            {"output": output, "status": status, "result_place": self.place, **fields},
        )
        return call.position

    def amend(
        self, position: int, *, text: str | None = None, **fields: Unpack[EventFields]
    ) -> None:
        """Replace some fields of an earlier event."""
        self._amend(position, fields if text is None else {**fields, "text": text})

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
        if (turn := self._latest_turn()).ended:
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

    def _add_text(self, kind: Kind, text: str) -> int | None:
        if not text or text.isspace():
            return None
        self._note_time()
        inherited = self._cursor.inheriting
        return self._append(Event(kind, text, self.time, self.place, inherited=inherited))

    def _amend(self, position: int, fields: Mapping[str, Any]) -> None:
        cursor, delta = self._cursor, self._delta
        if cursor.branches.moves:
            succeeded = fields["status"] is Status.OK if "status" in fields else None
            cursor.branches.settle(position, succeeded, fields.get("output", "")[:10_000])
            self._note_stint()
        if position in cursor.committing:
            self._note_commits(position, fields.get("output", ""))
        if position >= delta.first:
            at = position - delta.first
            delta.events[at] = self._clipped(replace(delta.events[at], **fields), fields)
        else:
            delta.edits.append(Amendment.of(position, fields, self._clipped))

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
