"""Turns one Hermes session's rows into events."""

import math
import re
from itertools import groupby

from backscroll_scanner.model import (
    Cause,
    Divider,
    EventDetails,
    Failure,
    Image,
    Place,
)
from backscroll_scanner.reader_kit.arguments import arguments_of
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.outcomes import add_outcome, add_typed_answers
from backscroll_scanner.reader_kit.plans import questions_text
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.toolbox import add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    as_time,
    parse,
    texts_of,
)
from backscroll_scanner.readers.hermes.copies import inherited_count, summary_in, without_copies
from backscroll_scanner.readers.hermes.dumps import Dumps
from backscroll_scanner.readers.hermes.store import Lineage, SessionRow, content_of
from backscroll_scanner.readers.hermes.tools import TOOLBOX, outcome_of

_INJECTED = (
    "[ASYNC DELEGATION",
    "[System:",
    "[System note:",
    "[IMPORTANT:",
    "[Continuing toward",
    "[Your active task list",
)
_NOTE = re.compile(r"\[(?:Note|System note):(?:[^\[\]]|\[[^\[\]]*\])*+\]\s*")
_PASSED_OVER = ("system", "session_meta")
_PLACEHOLDER = "Operation interrupted."
_SIGINT_EXIT = 130


class Transcript:
    def __init__(self, out: Recorder, database: str, session: SessionRow, dumps: Dumps) -> None:
        self._out, self._database, self._session, self._dumps = out, database, session, dumps
        self._last_time = 0.0
        self._last_role = ""
        self._last_exit: int | None = None  # of the row before, if that is a command's result
        self._call_ids: set[str] = set()

    def write(self, rows: list[Json], parent_rows: list[Json]) -> None:
        self._describe()
        session, out = self._session, self._out
        rows = list(without_copies(rows, has_parent=session.parent_id is not None))
        inherited = inherited_count(rows, parent_rows, session.started_at or math.inf)
        out.inherit(inherited > 0)
        self._rows(rows[:inherited])
        out.inherit(False)
        self._rows(rows[inherited:])
        for model, tokens in session.usage.items():
            out.spend(tokens, model)
        self._fail_by_dump(math.inf)
        if out.turn_is_open and session.continued:
            out.complete()
        elif out.turn_is_open and (session.ended_at or 0) >= self._last_time > 0:
            out.fail(Failure(Cause.KILLED))

    def _describe(self) -> None:
        session, facts = self._session, self._out.facts
        facts.title, facts.cwd, facts.started_at = session.title, session.cwd, session.started_at
        facts.parent_id, facts.spawned = session.parent_id, session.lineage is Lineage.SPAWNED
        facts.archived, facts.headless = session.archived, session.headless
        self._out.use_model(session.model)
        self._out.record_branch(session.branch)

    def _rows(self, rows: list[Json]) -> None:
        out = self._out
        for undone, group in groupby(rows, lambda row: row["active"] == 0 and not row["compacted"]):
            span = list(group)
            if undone and span[0]["role"] == "user":  # the turn before stays, and so does its end
                self._begin_turn(as_time(span[0]["timestamp"]))
            start = out.count
            for row in span:
                with skipping(out, self._database, f"message {row['id']}"):
                    self._row(row)
            out.place = None
            if undone and out.count > start:
                out.undo(start)
                out.divider(Divider.ROLLBACK, "Taken back with /undo")

    def _row(self, row: Json) -> None:
        out, role = self._out, row["role"]
        out.time, out.place = as_time(row["timestamp"]), Place(row=str(row["id"]))
        content = content_of(row["content"])
        text, images = texts_of(content), images_in(content, out.place)
        if (summary := summary_in(row)) is not None:
            out.divider(Divider.COMPACTION, summary)
            return
        if role == "user":
            self._user(text, images)
        elif role == "assistant":
            self._assistant(row, text)
        elif role == "tool":
            self._result(row, text, images)
        else:
            if role not in _PASSED_OVER:
                out.note_unread(f"messages/{role}")
            return
        self._last_role, self._last_time = role, out.time or self._last_time
        if role != "tool":
            self._last_exit = None

    def _user(self, text: str, images: tuple[Image, ...]) -> None:
        out, start = self._out, 0
        while note := _NOTE.match(text, start):
            start = note.end()
        typed = text[start:]
        if typed.startswith(_INJECTED) or not (typed.strip() or images):
            self._fail_by_dump(out.time or math.inf)
            if text.strip() and not out.turn_is_open:
                out.begin_turn()
            out.context(text)
        else:
            self._begin_turn(out.time)
            out.context(text[:start].strip())
            out.prompt(typed, images=images)

    def _assistant(self, row: Json, text: str) -> None:
        out, finish = self._out, row["finish_reason"]
        calls = as_dicts(parse(stored)) if (stored := as_text(row["tool_calls"])) else []
        is_placeholder = text.strip() == _PLACEHOLDER
        stopped = self._last_exit == _SIGINT_EXIT
        # After a result, an unflagged row that no model finished is Hermes's own repair.
        repaired = finish is None and not calls and self._last_role == "tool"
        interrupted = finish == "interrupt_close" or (repaired and (is_placeholder or stopped))
        out.continue_turn()
        out.reasoning(as_text(row["reasoning"]))
        if not (interrupted and is_placeholder):
            out.reply(text)
        for call in calls:
            self._call(call)
        if interrupted:
            cause = Cause.STOPPED_BY_USER if stopped or finish is None else Cause.KILLED
            out.fail(Failure(cause, _PLACEHOLDER if is_placeholder else ""))
        elif not calls and finish not in ("verification_required", "incomplete"):
            out.complete()

    def _call(self, call: Json) -> None:
        function = as_dict(call.get("function")) or call
        call_id = as_text(call.get("id")) or as_text(call.get("call_id"))
        name, arguments = as_text(function.get("name")), arguments_of(function.get("arguments"))
        if name == "clarify" and (question := questions_text([arguments])):
            self._out.call(call_id, name, question)
        else:
            add_call(self._out, TOOLBOX, call_id, name or "tool", arguments)
        self._call_ids.add(call_id)

    def _result(self, row: Json, text: str, images: tuple[Image, ...]) -> None:
        call_id, outcome = as_text(row["tool_call_id"]), outcome_of(text)
        is_orphan = call_id not in self._call_ids
        details = EventDetails(
            exit_code=outcome.exit_code, images=images, declined=outcome.declined
        )
        if outcome.changes:
            details["changes"] = outcome.changes
        name = as_text(row["tool_name"]) if is_orphan else ""
        add_outcome(self._out, call_id, outcome.output, failed=outcome.failed, name=name, **details)
        add_typed_answers(self._out, [outcome.answer], outcome.offered)
        # Calls that Ctrl+C skipped follow the command that it stopped.
        if self._last_exit != _SIGINT_EXIT:
            self._last_exit = outcome.exit_code

    def _begin_turn(self, time: float | None) -> None:
        self._fail_by_dump(time or math.inf)
        self._out.begin_turn()

    def _fail_by_dump(self, before: float) -> None:
        out = self._out
        if out.turn_is_open and (found := self._dumps.failure_between(self._last_time, before)):
            now, place = out.time, out.place
            (out.time, failure), out.place = found, None
            out.fail(failure)
            out.time, out.place = now, place
            self._last_time = found[0] + 1e-6
