"""Turns the records of every generation into events."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct, field

from backscroll_scanner.model import Divider, Failure, Image, Kind, ResumeHints
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.values import (
    Json,
    WrongType,
    as_dict,
    as_list,
    as_text,
    as_time,
    required,
    texts_of,
)
from backscroll_scanner.readers.codex import messages
from backscroll_scanner.readers.codex.failures import abort_of, ends_turn, failure_of
from backscroll_scanner.readers.codex.identity import Identity, is_parents_context, take_meta
from backscroll_scanner.readers.codex.messages import Twin
from backscroll_scanner.readers.codex.tools import Calls
from backscroll_scanner.readers.codex.usage import Meter

_REMEMBERED_PROMPTS = 1000
_REMEMBERED_THOUGHTS = 64


class Progress(Struct, omit_defaults=True):
    identity: Identity = field(default_factory=Identity)
    calls: Calls = field(default_factory=Calls)
    meter: Meter = field(default_factory=Meter)
    name: str = ""
    marked: bool = False  # the turn began with a marker, so it ends with one
    failed: bool = False
    unprompted_since: int | None = None  # where the turn began, until it has a prompt
    prompts: list[int] = []  # where a rollback of each would cut
    twin: Twin | None = None
    reviewing: bool = False
    review_prompted: bool = False
    thoughts: list[int] = []  # digests of those seen only once so far


class Transcript:
    """Prompts and replies come from events, and tool calls from the model's items."""

    def __init__(self, progress: Progress, out: Recorder) -> None:
        self.in_parents_file = False
        self._progress = progress
        self._out = out
        self._record: Json = {}

    def take(self, record: Json) -> None:
        self._record = record
        kind, payload = record.get("type"), record.get("payload")
        handle = _RECORDS.get(kind) if isinstance(kind, str) else None
        if handle is None:
            if payload is None:
                self._take_bare(record)
            return
        if not isinstance(payload, dict):
            raise WrongType('the field "payload" is missing or of the wrong type')
        out, identity = self._out, self._progress.identity
        out.time = as_time(record.get("timestamp"))
        copies = identity.copying or identity.first_own_ordinal is not None
        is_hidden = (
            copies
            and not self.in_parents_file
            and is_parents_context(record, payload, identity, out)
        )
        if not is_hidden or kind == "session_meta":
            handle(self, payload)

    def take_document(self, document: Json) -> None:
        """Begin a rollout of the first generation; its items are bare records."""
        self._take_old_header(as_dict(document.get("session")))

    # Generations without an envelope

    def _take_bare(self, record: Json) -> None:
        self._out.time = None
        kind = record.get("type")
        if kind is None and "timestamp" in record and "id" in record:
            if not self._progress.identity.settled:
                self._take_old_header(record)
                self._out.facts.started_at = _local_time(as_text(record["timestamp"]))
        elif kind == "message":
            self._bare_message(record)
        elif isinstance(kind, str) and kind.endswith(("_call", "_output", "reasoning")):
            self._item(record)

    def _take_old_header(self, header: Json) -> None:
        self._meta(header)
        self._out.facts.resume = ResumeHints(obstacle="old_format")

    def _bare_message(self, item: Json) -> None:
        text, role, out = messages.text_of(item.get("content")), item.get("role"), self._out
        if role == "assistant":
            self._reply(text, None)
        elif role == "user" and not messages.is_old_injection(text):
            if (images := images_in(item, out.place)) or text:
                self._prompt(text, images)
        else:
            self._move_to(messages.folder_in(text))
            out.context(text)

    # Records

    def _meta(self, meta: Json) -> None:
        if not self.in_parents_file:
            place = self._out.place
            leads_file = place is None or place.offset == 0
            take_meta(meta, self._progress.identity, self._out, leads_file=leads_file)

    def _turn_context(self, context: Json) -> None:
        self._progress.identity.settled = True
        self._out.use_model(as_text(context.get("model")))
        if not (self.in_parents_file or self._progress.identity.copying):
            self._move_to(as_text(context.get("cwd")))

    def _move_to(self, folder: str | None) -> None:
        if folder:
            facts = self._out.facts
            facts.cwd, facts.latest_cwd = facts.cwd or folder, folder

    def _compacted(self, compaction: Json) -> None:
        summary = messages.summary_in(as_text(compaction.get("message")))
        self._out.divider(Divider.COMPACTION, summary)

    def _usage_record(self, record: Json) -> None:
        self._progress.meter.take_record(record, self._out)

    def _item(self, item: Json) -> None:
        kind = required(item, "type", str)
        if kind == "reasoning":
            self._think(item.get("summary") or item.get("content"))
        elif kind == "message":
            self._message(item)
        elif kind.endswith("_call"):
            self._carry_on()
            self._progress.calls.take_call(item, self._out)
        elif kind.endswith("_output"):
            self._progress.calls.take_output(item, self._record, self._out)
        elif kind == "agent_message":
            self._out.context(texts_of(item.get("content")))

    def _event(self, event: Json) -> None:
        if handle := _EVENTS.get(required(event, "type", str)):
            handle(self, event)

    def _completed_item(self, event: Json) -> None:
        self._event(required(event, "item", dict))

    # Messages

    def _message(self, item: Json) -> None:
        role, progress, out = item.get("role"), self._progress, self._out
        if role == "assistant":
            return
        text = messages.text_of(item.get("content"))
        if role != "user":
            out.context(text)
            return
        digest, twin = messages.digest_of(text), progress.twin
        images = images_in(self._record, out.place)
        if twin and twin.digest == digest and twin.position is not None:
            progress.twin = None
            if images:
                out.amend(twin.position, images=images)
        elif messages.looks_injected(text):
            out.context(text)
        else:
            progress.twin = Twin(digest, None, images)

    def _user_message(self, event: Json) -> None:
        text = required(event, "message", str)
        self._prompt_event(text, has_images=bool(event.get("images")))

    def _user_item(self, item: Json) -> None:
        content = required(item, "content", list)
        self._prompt_event(messages.text_of(content), has_images=True)

    def _prompt_event(self, text: str, *, has_images: bool) -> None:
        progress, out = self._progress, self._out
        if progress.reviewing:
            if not progress.review_prompted:
                out.context(text)
                out.facts.fallback_title = out.facts.fallback_title or title_from(text)
            progress.review_prompted = True
            return
        twin = progress.twin if progress.twin and progress.twin.position is None else None
        images = twin.images if twin else ()
        if has_images and not images:
            images = images_in(self._record, out.place)
        position, digest = self._prompt(text, images), messages.digest_of(text)
        progress.twin = None if twin and twin.digest == digest else Twin(digest, position)

    def _prompt(self, text: str, images: tuple[Image, ...]) -> int:
        progress, out = self._progress, self._out
        if not (progress.marked and out.turn_is_open):
            self._begin_turn(marked=False)
        start = progress.unprompted_since
        progress.prompts.append(out.count if start is None else start)
        del progress.prompts[:-_REMEMBERED_PROMPTS]
        progress.unprompted_since = None
        if out.facts.spawned:  # its parent agent wrote this
            out.facts.fallback_title = out.facts.fallback_title or title_from(text)
            return out.add(Kind.CONTEXT, text, images=images)
        context, typed = messages.split_editor_context(text)
        out.context(context)
        return out.prompt(typed, images=images)

    def _agent_message(self, event: Json) -> None:
        self._reply(required(event, "message", str), event.get("phase"))

    def _agent_item(self, item: Json) -> None:
        self._reply(texts_of(required(item, "content", list)), item.get("phase"))

    def _plan(self, item: Json) -> None:
        self._reply(as_text(item.get("text")), None)

    def _reply(self, text: str, phase: object) -> None:
        self._carry_on()
        self._out.reply(messages.without_directives(text))
        if not self._progress.marked and phase != "commentary":
            self._out.complete()

    def _reasoning_event(self, event: Json) -> None:
        self._think(event.get("summary_text") or [event.get("text")])

    def _think(self, parts: object) -> None:
        """Each part of a thought is written as an event and in an item, in either order."""
        thoughts = self._progress.thoughts
        for part in as_list(parts):
            text = as_text(part.get("text") if isinstance(part, dict) else part)
            if (digest := messages.digest_of(text)) in thoughts:
                thoughts.remove(digest)
            elif self._out.reasoning(text) is not None:
                thoughts.append(digest)
                del thoughts[:-_REMEMBERED_THOUGHTS]

    # Turns

    def _task_started(self, _: Json) -> None:
        progress = self._progress
        if progress.review_prompted:  # it was killed before it could leave review mode
            self._leave_review({})
        self._begin_turn(marked=True)

    def _begin_turn(self, *, marked: bool) -> None:
        progress = self._progress
        self._out.begin_turn()
        progress.identity.settled = True
        progress.marked, progress.failed = marked, False
        progress.unprompted_since = self._out.count
        progress.thoughts.clear()
        progress.calls.begin_turn()
        progress.meter.begin_turn()

    def _carry_on(self) -> None:
        """The model is still at work, whatever seemed to end its turn."""
        progress = self._progress
        if progress.failed or not progress.marked:
            progress.failed = False
            self._out.continue_turn()

    def _task_complete(self, event: Json) -> None:
        self._leave_review(event)
        if self._progress.failed:
            return
        if error := event.get("error"):
            details = error if isinstance(error, dict) else {"message": error}
            self._fail(failure_of(details, self._progress.meter.resets_at))
        else:
            self._out.complete()

    def _turn_aborted(self, event: Json) -> None:
        self._leave_review(event)
        if not self._progress.failed:
            self._fail(abort_of(event))

    def _error(self, error: Json) -> None:
        if ends_turn(error) and (self._out.turn_is_open or not self._progress.marked):
            self._fail(failure_of(error, self._progress.meter.resets_at))
        else:
            self._out.add(Kind.ERROR, as_text(error.get("message")))

    def _fail(self, failure: Failure) -> None:
        self._progress.failed = True
        self._out.fail(failure)

    def _rolled_back(self, event: Json) -> None:
        prompts = self._progress.prompts
        count = min(required(event, "num_turns", int), len(prompts))
        if count > 0:
            self._out.undo(prompts[-count])
            del prompts[-count:]
            turns = "1 turn" if count == 1 else f"{count} turns"
            self._out.divider(Divider.ROLLBACK, f"Rolled back {turns}")

    def _enter_review(self, _: Json) -> None:
        self._progress.reviewing, self._progress.review_prompted = True, False

    def _leave_review(self, _: Json) -> None:
        self._progress.reviewing = self._progress.review_prompted = False

    # Other events

    def _token_count(self, event: Json) -> None:
        self._progress.meter.take_count(event, self._out)

    def _tool_report(self, report: Json) -> None:
        self._progress.calls.take_report(report, self._out)

    def _renamed(self, event: Json) -> None:
        self._progress.name = title_from(as_text(event.get("thread_name")))


def _local_time(stamp: str) -> float | None:
    """The second generation writes local time, and then a Z all the same."""
    try:
        return as_time(datetime.fromisoformat(stamp.removesuffix("Z")).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


_Handlers = dict[str, Callable[[Transcript, Json], None]]

_RECORDS: _Handlers = {
    "session_meta": Transcript._meta,
    "turn_context": Transcript._turn_context,
    "response_item": Transcript._item,
    "event_msg": Transcript._event,
    "compacted": Transcript._compacted,
    "token_usage_record": Transcript._usage_record,
}
# Legacy events are in snake case, and the paginated items that replace them in camel case.
_EVENTS: _Handlers = {
    "task_started": Transcript._task_started,
    "turn_started": Transcript._task_started,
    "task_complete": Transcript._task_complete,
    "turn_complete": Transcript._task_complete,
    "turn_aborted": Transcript._turn_aborted,
    "error": Transcript._error,
    "thread_rolled_back": Transcript._rolled_back,
    "thread_name_updated": Transcript._renamed,
    "token_count": Transcript._token_count,
    "item_completed": Transcript._completed_item,
    "user_message": Transcript._user_message,
    "UserMessage": Transcript._user_item,
    "agent_message": Transcript._agent_message,
    "AgentMessage": Transcript._agent_item,
    "agent_reasoning": Transcript._reasoning_event,
    "Reasoning": Transcript._reasoning_event,
    "Plan": Transcript._plan,
    "entered_review_mode": Transcript._enter_review,
    "EnteredReviewMode": Transcript._enter_review,
    "exited_review_mode": Transcript._leave_review,
    "ExitedReviewMode": Transcript._leave_review,
    "exec_command_end": Transcript._tool_report,
    "CommandExecution": Transcript._tool_report,
    "patch_apply_end": Transcript._tool_report,
    "FileChange": Transcript._tool_report,
    "mcp_tool_call_end": Transcript._tool_report,
    "McpToolCall": Transcript._tool_report,
    "dynamic_tool_call_response": Transcript._tool_report,
    "DynamicToolCall": Transcript._tool_report,
    "CollabAgentToolCall": Transcript._tool_report,
}
