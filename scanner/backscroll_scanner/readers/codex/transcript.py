"""Turns the records of every generation into events."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct, field

from backscroll_scanner.model import Divider, ResumeHints
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.values import (
    Json,
    WrongType,
    as_dict,
    as_text,
    as_time,
    required,
    texts_of,
)
from backscroll_scanner.readers.codex import imports, passed_over, wrappers
from backscroll_scanner.readers.codex.agents import Children
from backscroll_scanner.readers.codex.dialogue import Dialogue
from backscroll_scanner.readers.codex.identity import Identity, is_parents_context, take_meta
from backscroll_scanner.readers.codex.tools import Calls
from backscroll_scanner.readers.codex.turns import Turns
from backscroll_scanner.readers.codex.usage import Meter


class Progress(Struct, omit_defaults=True):
    identity: Identity = field(default_factory=Identity)
    turns: Turns = field(default_factory=Turns)
    dialogue: Dialogue = field(default_factory=Dialogue)
    calls: Calls = field(default_factory=Calls)
    children: Children = field(default_factory=Children)
    meter: Meter = field(default_factory=Meter)
    name: str = ""


class Transcript:
    """Prompts and replies come from events, and tool calls from the model's items."""

    def __init__(self, progress: Progress, out: Recorder) -> None:
        self.in_parents_file = False
        self._progress, self._turns, self._dialogue = progress, progress.turns, progress.dialogue
        self._out = out
        self._record: Json = {}

    def take(self, record: Json) -> None:
        self._record = record
        kind, payload = record.get("type"), record.get("payload")
        handle = _RECORDS.get(kind) if isinstance(kind, str) else None
        if handle is None:
            if payload is None:
                self._take_bare(record)
            elif as_text(kind) not in passed_over.RECORDS:
                self._out.note_unread(as_text(kind) or "record without a type")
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
        elif isinstance(kind, str):
            self._item(record)

    def _take_old_header(self, header: Json) -> None:
        self._meta(header)
        self._out.facts.resume = ResumeHints(obstacle="old_format")

    def _bare_message(self, item: Json) -> None:
        text, role, out = wrappers.text_of(item.get("content")), item.get("role"), self._out
        if role == "assistant":
            self._reply(text, None)
        elif role == "user" and not wrappers.is_old_injection(text):
            if (images := images_in(item, out.place)) or text:
                self._begin_prompt()
                self._dialogue.prompt(text, images, out)
        else:
            self._move_to(wrappers.folder_in(text))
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
            self._out.work_in(folder)

    def _compacted(self, compaction: Json) -> None:
        summary = wrappers.summary_in(as_text(compaction.get("message")))
        self._out.divider(Divider.COMPACTION, summary)

    def _usage_record(self, record: Json) -> None:
        self._progress.meter.take_record(record, self._out)

    def _item(self, item: Json) -> None:
        kind, progress, out = required(item, "type", str), self._progress, self._out
        if kind == "reasoning":
            self._dialogue.think(item.get("summary") or item.get("content"), out)
        elif kind == "message":
            self._message(item)
        elif kind.endswith("_call"):
            self._turns.carry_on(out)
            progress.calls.take_call(item, out)
        elif kind.endswith("_output"):
            progress.calls.take_output(item, self._record, progress.children, out)
        elif kind == "agent_message":
            self._from_agent(item)
        elif kind not in passed_over.ITEMS:
            out.note_unread(f"response_item/{kind}")

    def _event(self, event: Json) -> None:
        kind = required(event, "type", str)
        if handle := _EVENTS.get(kind):
            handle(self, event)
        elif kind not in passed_over.EVENTS:
            self._out.note_unread(f"event_msg/{kind}")

    def _completed_item(self, event: Json) -> None:
        self._event(required(event, "item", dict))

    # Messages

    def _message(self, item: Json) -> None:
        role, out = item.get("role"), self._out
        if role == "assistant":
            return
        text = wrappers.text_of(item.get("content"))
        if role != "user":
            out.context(text)
            return
        has_image = wrappers.has_image(item.get("content"))
        images = images_in(self._record, out.place) if has_image else ()
        if self._dialogue.take_prompt_item(text, images, out):
            self._injected(text)

    def _injected(self, text: str) -> None:
        if text.startswith("<subagent_notification>"):
            self._progress.children.take_notification(text, self._out)
        else:
            self._dialogue.take_goal(wrappers.goal_in(text), self._progress.calls.goal, self._out)
            self._out.context(text)

    def _user_message(self, event: Json) -> None:
        text = required(event, "message", str)
        self._prompt_event(text, has_images=bool(event.get("images")))

    def _user_item(self, item: Json) -> None:
        self._prompt_event(wrappers.text_of(required(item, "content", list)), has_images=True)

    def _prompt_event(self, text: str, *, has_images: bool) -> None:
        dialogue, out = self._dialogue, self._out
        if dialogue.reviewing:
            dialogue.take_review_prompt(text, out)
        elif dialogue.importing and imports.has_notes(text):
            imports.take_reply(text, out)
        else:
            self._begin_prompt()
            images = images_in(self._record, out.place) if has_images else ()
            dialogue.take_prompt_event(text, images, out)

    def _begin_prompt(self) -> None:
        if self._turns.failed or not self._turns.awaits_marker:
            self._begin_turn(marked=False)
        self._turns.note_prompt(self._out)

    def _goal_updated(self, event: Json) -> None:
        objective = as_text(as_dict(event.get("goal")).get("objective"))
        self._dialogue.take_goal(objective, self._progress.calls.goal, self._out)

    def _agent_message(self, event: Json) -> None:
        self._reply(required(event, "message", str), event.get("phase"))

    def _agent_item(self, item: Json) -> None:
        self._reply(texts_of(required(item, "content", list)), item.get("phase"))

    def _plan(self, item: Json) -> None:
        self._reply(as_text(item.get("text")), "final_answer")

    def _reply(self, text: str, phase: object) -> None:
        self._turns.carry_on(self._out)
        self._dialogue.reply(text, self._out)
        self._turns.note_reply(phase, self._out)

    def _reasoning_event(self, event: Json) -> None:
        self._dialogue.think(event.get("summary_text") or [event.get("text")], self._out)

    def _from_agent(self, message: Json) -> None:
        self._progress.children.take_message(message, self._out)

    # Turns

    def _task_started(self, event: Json) -> None:
        dialogue, out = self._dialogue, self._out
        if dialogue.review_prompted:  # it was killed before it could leave review mode
            dialogue.leave_review(None, out)
        imported = as_text(event.get("turn_id")).startswith(imports.TURN_PREFIX)
        is_copy = self.in_parents_file or self._progress.identity.copying
        if imported != dialogue.importing and not is_copy:
            out.inherit(imported)
            if (
                imported and not dialogue.prompted
            ):  # date it as the conversation, and not as the import
                out.facts.started_at = as_time(event.get("started_at")) or out.facts.started_at
        dialogue.importing = imported
        self._begin_turn(marked=True)

    def _begin_turn(self, *, marked: bool) -> None:
        progress = self._progress
        progress.identity.settled = True
        progress.turns.begin(self._out, marked=marked)
        progress.dialogue.begin_turn()
        progress.calls.begin_turn()
        progress.meter.begin_turn()

    def _task_complete(self, event: Json) -> None:
        self._leave_review(event)
        self._turns.complete(event, self._progress.meter.resets_at, self._out)

    def _turn_aborted(self, event: Json) -> None:
        self._leave_review(event)
        self._turns.abort(event, self._out)

    def _error(self, error: Json) -> None:
        self._turns.take_error(error, self._progress.meter.resets_at, self._out)

    def _rolled_back(self, event: Json) -> None:
        self._turns.roll_back(required(event, "num_turns", int), self._out)

    def _enter_review(self, _: Json) -> None:
        self._dialogue.enter_review()

    def _leave_review(self, event: Json) -> None:
        self._dialogue.leave_review(event.get("review_output"), self._out)

    # Other events

    def _token_count(self, event: Json) -> None:
        self._progress.meter.take_count(event, self._out)

    def _tool_report(self, report: Json) -> None:
        self._progress.calls.take_report(report, self._out)

    def _spawn_report(self, report: Json) -> None:
        self._progress.calls.take_spawn_report(report, self._out)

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
    "inter_agent_communication": Transcript._from_agent,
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
    "thread_goal_updated": Transcript._goal_updated,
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
    "collab_agent_spawn_end": Transcript._spawn_report,
    "sub_agent_activity": Transcript._spawn_report,
    "SubAgentActivity": Transcript._spawn_report,
}
