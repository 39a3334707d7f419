"""Turns an OpenHuman thread's records into events."""

import zlib
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner.model import Action, Cause, Divider, Failure, Image, Tokens
from backscroll_scanner.reader_kit.arguments import arguments_of
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.outcomes import add_outcome
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.tokens import cache_within_input, counts
from backscroll_scanner.reader_kit.toolbox import Toolbox, add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dicts,
    as_text,
    as_time,
    required,
)
from backscroll_scanner.readers.openhuman import rows
from backscroll_scanner.readers.openhuman.rows import RESULTS_MARK, Call, Result
from backscroll_scanner.sources.files import FileInfo

_TOOLBOX: Toolbox = {
    "shell": (Action.RUN, "command"),
    "file_read": (Action.READ, "path"),
    "file_write": (Action.EDIT, "path"),
    "edit": (Action.EDIT, "path"),
    "apply_patch": (Action.EDIT, ""),
    "grep": (Action.SEARCH, "pattern"),
    "glob": (Action.SEARCH, "pattern"),
    "tool_search": (Action.SEARCH, "query"),
    "web_search": (Action.WEB, "query"),
    "web_fetch": (Action.WEB, "url"),
    "spawn_subagent": (Action.DELEGATE, "prompt"),
}
_REFUSALS = ("[policy-blocked]", "[policy-denied]")
_SUMMARY = "=== Conversation Summary ==="
_FAILED = "The turn stopped before completion:"
_SUBAGENT_FAILED = "[subagent run failed before completion"
_HALTED = "I stopped this turn early"
_HALT_RECORDS = "**What each tool call returned**"
_REMEMBERED_ROWS = 5000  # more than a model's context holds


class Progress(Struct):
    time: float | None = None
    context: list[int] = []  # digests of the rows that the model has
    originals: list[int] = []  # while copies are expected: the rows that they may yet repeat
    summary: int = 0  # a digest of the latest one
    waiting: list[tuple[str, str]] = []  # ids and names of the calls without a result
    called: list[str] = []  # names, in this turn
    repeated: list[Call] = []  # taken for a recap of the turn, unless results follow
    failure: tuple[int, Failure] | None = None  # of this turn, with its position
    row_tokens: Tokens = Tokens()
    total_tokens: Tokens = Tokens()


class Transcript:
    def __init__(
        self, root: Root, out: Recorder, progress: Progress, bubbles: tuple[FileInfo, ...]
    ) -> None:
        self._root, self._out, self._progress, self._bubble_files = root, out, progress, bubbles

    def expect_copies(self) -> None:
        """A new file, like a compaction, begins by repeating the rows that were kept."""
        progress = self._progress
        progress.originals, progress.context = progress.context or progress.originals, []

    def take(self, record: Json) -> None:
        self._out.time = self._progress.time
        if "_meta" in record:
            self._meta(required(record, "_meta", dict))
        elif record.get("kind") == "compaction":
            self._compaction(as_dicts(required(record, "replacement", list)))
        elif record.get("kind") == "tools":
            self._tools(as_dicts(required(record, "tools", list)))
        elif "kind" not in record and "role" in record:
            self._row(record, images_in(record, self._out.place))
        elif record:
            self._out.note_unread(as_text(record.get("kind")) or next(iter(record)))

    @cached_property
    def _bubbles(self) -> list[str]:
        found = (each for file in self._bubble_files for each in records(self._root, file.path))
        return [as_text(b.get("content")).strip() for b in found if b.get("sender") == "user"]

    def _meta(self, meta: Json) -> None:
        out, progress = self._out, self._progress
        out.facts.started_at = out.facts.started_at or as_time(meta.get("created"))
        out.facts.fallback_title = as_text(meta.get("agent"))
        progress.time = progress.time or out.facts.started_at
        out.use_model(as_text(meta.get("model")))
        out.time = as_time(meta.get("updated")) or out.time
        self._count(_tokens(meta, "input_tokens", "output_tokens", "cached_input_tokens"))

    def _count(self, total: Tokens) -> None:
        """Some versions total the tokens in `_meta`, some give them on rows, and some do both."""
        if total.total > self._progress.total_tokens.total:
            self._out.spend(total - self._progress.total_tokens)
            self._progress.total_tokens = total

    def _compaction(self, replacement: list[Json]) -> None:
        self.expect_copies()
        for row in replacement:
            self._row(row, ())
        self._progress.originals = []

    def _tools(self, tools: list[Json]) -> None:
        names = tuple(filter(None, (as_text(tool.get("name")) for tool in tools)))
        self._out.declare_tools(names)
        if self._progress.failure:  # the list is written after the turn that had it
            position, failure = self._progress.failure
            self._out.amend(position, failure=replace(failure, tools=names))

    def _row(self, row: Json, images: tuple[Image, ...]) -> None:
        role = required(row, "role", str)
        if not isinstance(row.get("content"), list) and not row.keys() & {"parts", "tool_calls"}:
            required(row, "content", str)
        text = rows.text_of(row)
        if role != "tool" and text.startswith(_SUMMARY):
            self._summary(text.removeprefix(_SUMMARY).strip())
        elif role == "tool":
            self._results([rows.native_result(row, text)], [])
        elif role == "user" and text.startswith(RESULTS_MARK):
            self._results(rows.text_results(text), rows.failed_ids(row))
        elif role == "user":
            self._user(row, text, images)
        elif role == "assistant":
            self._assistant(row, *rows.reply_and_calls(row, text))
        elif role == "system" and self._out.turn_is_open and self._progress.context:
            self._out.context(text)  # a nudge; the built-in prompt comes before all rows

    def _is_copy(self, *identity: str) -> bool:
        progress, digest = self._progress, zlib.crc32("\0".join(identity).encode())
        progress.context.append(digest)
        del progress.context[:-_REMEMBERED_ROWS]
        if digest in progress.originals:
            # Its own place stays filled, so that the results which follow count as copies too.
            progress.originals = [0, *progress.originals[progress.originals.index(digest) + 1 :]]
            return True
        progress.originals = []
        return False

    def _summary(self, text: str) -> None:
        if (digest := zlib.crc32(text.encode())) != self._progress.summary:
            self._progress.summary = digest
            self._out.divider(Divider.COMPACTION, text)

    def _user(self, row: Json, text: str, images: tuple[Image, ...]) -> None:
        out, progress = self._out, self._progress
        if self._is_copy("user", text):
            return
        injected, typed = rows.split_prompt(text, lambda: self._bubbles)
        self._set_time(as_time(row.get("ts")) or rows.prompt_time(injected))
        out.begin_turn()
        progress.waiting, progress.called, progress.repeated, progress.failure = [], [], [], None
        if "[" in injected:  # more than the date
            out.context(injected)
        if typed.strip() or images:
            out.prompt(typed, images=images)

    def _assistant(self, row: Json, text: str, calls: list[Call]) -> None:
        out, progress = self._out, self._progress
        said = [text] if text.strip() else [call.name + call.arguments for call in calls]
        if self._is_copy("assistant", *said):
            return
        self._set_time(as_time(row.get("ts")))
        out.use_model(as_text(row.get("model")))
        progress.row_tokens += _tokens(row.get("usage"), "input", "output", "cached_input")
        self._count(progress.row_tokens)
        out.continue_turn()
        out.reasoning(as_text(row.get("reasoning_content")))
        interrupted = row.get("interrupted") is True
        if text.startswith(_SUBAGENT_FAILED) or (interrupted and text.startswith(_FAILED)):
            self._fail(Failure(_cause(text), text))
            return
        out.reply(text)
        progress.repeated = calls if self._is_recap(row, calls) else []
        if not progress.repeated:
            self._call(calls)
        if interrupted:
            self._fail(Failure(Cause.STOPPED_BY_USER))
        elif text.startswith(_HALTED):
            self._fail(Failure(Cause.NO_PROGRESS, text.partition(_HALT_RECORDS)[0].strip()))
        elif progress.repeated or not calls:
            out.complete()

    def _is_recap(self, row: Json, calls: list[Call]) -> bool:
        """A turn's final row may list all its calls again."""
        if not row.get("tool_calls") or row.get("shape") == "assistant_calls":
            return False
        return all(call.name in self._progress.called for call in calls)

    def _call(self, calls: list[Call]) -> None:
        progress = self._progress
        for call in calls:
            add_call(self._out, _TOOLBOX, call.id, call.name, arguments_of(call.arguments))
            progress.waiting.append((call.id, call.name))
            if call.name not in progress.called:
                progress.called.append(call.name)

    def _results(self, results: list[Result], failed_ids: list[str]) -> None:
        out, progress = self._out, self._progress
        if progress.originals and not progress.waiting:
            return
        if progress.repeated and not progress.waiting:
            out.continue_turn()
            self._call(progress.repeated)
        progress.repeated = []
        out.time = None  # a turn's rows are stamped together, so they give no durations
        for result in results:
            call_id, name = self._take_waiting(result)
            failed = result.failed or call_id in failed_ids
            declined = result.output.removeprefix("Error: ").startswith(_REFUSALS)
            add_outcome(out, call_id, result.output, failed=failed, name=name, declined=declined)

    def _take_waiting(self, result: Result) -> tuple[str, str]:
        """Ids recur and may be missing, so the oldest call that fits is the one."""
        for call_id, name in self._progress.waiting:
            if (not call_id or result.id in ("", call_id)) and result.name in ("", name):
                self._progress.waiting.remove((call_id, name))
                return call_id, name
        return result.id, result.name

    def _fail(self, failure: Failure) -> None:
        self._progress.failure = self._out.fail(failure), failure

    def _set_time(self, time: float | None) -> None:
        self._out.time = self._progress.time = time or self._progress.time


def _tokens(usage: object, *names: str) -> Tokens:
    return cache_within_input(*counts(usage, *names))


def _cause(error: str) -> Cause:
    """OpenHuman words a status as "provider returned 402"."""
    return cause_of_error(error.replace(" returned ", " status "))
