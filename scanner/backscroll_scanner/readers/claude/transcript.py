"""Turns the records of one Claude Code rollout into events."""

from backscroll_scanner.model import Cause, Divider, Failure
from backscroll_scanner.reader_kit.recorder import Recorder, title_from
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    as_time,
    required,
    texts_of,
)
from backscroll_scanner.readers.claude import messages, notices, usage
from backscroll_scanner.readers.claude.calls import Calls
from backscroll_scanner.readers.claude.copies import Copies
from backscroll_scanner.readers.claude.failures import api_failure
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.speech import Speech
from backscroll_scanner.readers.claude.state import State
from backscroll_scanner.readers.claude.steps import Steps

_SYNTHETIC = "<synthetic>"  # the model of a reply that Claude Code wrote itself


class Transcript:
    def __init__(self, rollout: Rollout, out: Recorder) -> None:
        self._out = out
        self._state = out.state(State)
        self._copies = Copies(rollout, out)
        self._calls = Calls(rollout, out)
        self._steps = Steps(rollout, out)
        self._speech = Speech(rollout, out, self._calls)
        self._conversation = {
            "user": self._user,
            "assistant": self._assistant,
            "attachment": self._attachment,
            "system": self._system,
        }

    def take(self, record: Json) -> None:
        out, kind = self._out, required(record, "type", str)
        if kind == "progress":
            self._progress(record)
        elif kind not in self._conversation:
            self._bookkeeping(kind, record)
        elif record.get("isSidechain") is True and not out.facts.spawned:
            self._steps.sidechain(record)
        else:
            out.time = as_time(record.get("timestamp"))
            if self._copies.is_repeat(record):
                self._state.lineage.extend(out, record.get("uuid"))
            else:
                self._conversation[kind](record)

    def _bookkeeping(self, kind: str, record: Json) -> None:
        out, state = self._out, self._state
        if kind == "custom-title":
            state.custom_title = title_from(required(record, "customTitle", str))
        elif kind == "ai-title":
            state.ai_title = title_from(required(record, "aiTitle", str))
        elif kind == "summary":
            if self._copies.has_passed(as_text(record.get("leafUuid"))):
                state.summary = title_from(as_text(record.get("summary")))
        elif kind == "queue-operation" and out.place:
            state.queue.take(record, out.place)
        elif kind == "pr-link":
            out.link_pull_request(required(record, "prUrl", str))
        elif kind == "relocated":
            self._relocate(required(record, "relocatedCwd", str))
        elif kind == "fork-context-ref":
            state.copies.awaits_task = not out.count
        elif kind == "api-request-shape":
            declared = as_dicts(as_dict(record.get("shape")).get("tools"))
            if names := [name for tool in declared if (name := as_text(tool.get("name")))]:
                out.time = as_time(record.get("timestamp"))
                out.declare_tools(names)
        elif kind not in notices.PASSED_OVER:
            out.note_unread(kind)
        if "uuid" in record:
            self._attach(record)

    def _relocate(self, folder: str) -> None:
        """The file moved along, so the thread can be resumed only from there."""
        facts = self._out.facts
        if folder and folder != facts.cwd:
            earlier = filter(None, (facts.cwd, *facts.folders))
            facts.folders = [each for each in earlier if each != folder]
            facts.cwd = facts.latest_cwd = folder

    def _progress(self, record: Json) -> None:
        self._attach(record)
        data = as_dict(record.get("data"))
        if "message" in data and data.get("type") in ("agent_progress", "skill_progress"):
            self._steps.progress(record, data)
        elif data.get("hookEvent") == "Stop":
            self._end_turn()

    # What every conversation record says

    def _attach(self, record: Json) -> None:
        state = self._state
        state.lineage.attach(
            self._out, record.get("uuid"), record.get("parentUuid"), state.prompt_end
        )

    def _stamp(self, record: Json, *, opens: bool = False) -> None:
        out, facts = self._out, self._out.facts
        self._copies.trace(record, opens=opens)
        if (cwd := record.get("cwd")) != facts.latest_cwd and cwd and isinstance(cwd, str):
            if facts.cwd is None:
                facts.headless = as_text(record.get("entrypoint")).startswith("sdk")
            out.work_in(cwd)
        if facts.spawned and facts.parent_id is None:
            facts.parent_id = as_text(record.get("sessionId")) or None
        if isinstance(branch := record.get("gitBranch"), str):
            branch = None if branch in ("", "HEAD") else branch
            if branch != out.branch:
                out.record_branch(branch)

    def _end_turn(self) -> None:
        if self._out.turn_is_open:
            self._out.complete()

    # The person's side

    def _user(self, record: Json) -> None:
        content = required(record, "message", dict).get("content")
        blocks = messages.blocks_of(content)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if results:
            # Parallel calls branch the tree without undoing anything.
            self._state.lineage.extend(self._out, record.get("uuid"))
            self._stamp(record)
            for block in results:
                for typed in self._calls.result(record, block):
                    self._speech.interject(typed)
            if len(blocks) > len(results):
                self._speech.aside(record, blocks)
        elif record.get("isCompactSummary") or texts_of(content).startswith(messages.OLD_SUMMARY):
            self._attach(record)
            self._stamp(record)
            self._summary(texts_of(blocks))
        else:
            self._message(record, blocks)

    def _message(self, record: Json, blocks: list[Json]) -> None:
        out, state, speech = self._out, self._state, self._speech
        speech.deliver_queued()
        typed, injected = messages.sort_texts(record, blocks)
        if "planContent" in record:  # whatever origin it claims
            typed, injected = texts_of(blocks), []
        images = speech.images(record, blocks) if messages.may_be_typed(record) else ()
        if not typed and not images:
            self._attach(record)
            self._stamp(record)
            speech.inject(injected)
            return
        speech.begin_turn()
        state.lineage.branch(out, record.get("uuid"), record.get("parentUuid", 0), state.prompt_end)
        self._stamp(record, opens=True)
        speech.inject(injected)
        speech.prompt(record, typed, images)
        state.prompt_end = out.count

    # The model's side

    def _assistant(self, record: Json) -> None:
        out, state = self._out, self._state
        message = required(record, "message", dict)
        blocks = messages.blocks_of(message.get("content"))
        model = as_text(message.get("model"))
        self._speech.deliver_queued()
        self._attach(record)
        self._stamp(record, opens=model != _SYNTHETIC)
        self._copies.count_reply(record)
        if record.get("isApiErrorMessage") is True:
            out.fail(api_failure(record, texts_of(blocks), out.time))
        elif model != _SYNTHETIC:
            state.unanswered_since = None
            state.calls.told_to_stop = state.calls.plan_went_on = False
            out.use_model(model)
            usage.spend(out, message, state.tokens)
            self._reply(blocks, message.get("stop_reason"))
        elif (text := texts_of(blocks)) != "No response requested.":
            out.context(text)

    def _reply(self, blocks: list[Json], stop_reason: object) -> None:
        out = self._out
        out.continue_turn()
        spoke = called = False
        for block in blocks:
            kind = as_text(block.get("type"))
            if kind == "text":
                out.reply(required(block, "text", str))
                spoke = True
            elif kind == "thinking":
                out.reasoning(as_text(block.get("thinking")))
            elif kind.endswith("tool_use"):  # also those that the provider runs
                self._calls.call(block)
                called = True
            elif kind.endswith("tool_result"):
                self._calls.result({}, block)
            elif kind not in ("redacted_thinking", "fallback", "compaction"):
                out.note_unread(f"assistant/{kind}")
        has_ended = spoke or not blocks or stop_reason == "end_turn"
        if has_ended and not called and stop_reason != "tool_use":
            out.complete()

    # The program's side

    def _attachment(self, record: Json) -> None:
        attachment = required(record, "attachment", dict)
        self._attach(record)
        self._stamp(record)
        kind = attachment.get("type")
        if kind == "queued_command":
            blocks = messages.blocks_of(attachment.get("prompt"))
            if not self._state.queue.claim(texts_of(blocks)):
                return
            if attachment.get("commandMode", "prompt") == "prompt":
                self._speech.aside(attachment, blocks, self._speech.images(record, blocks))
            else:
                self._speech.inject([texts_of(blocks).lstrip()])
        elif kind == "max_turns_reached":
            self._out.fail(Failure(Cause.NO_PROGRESS, "It reached its limit of turns."))
        elif kind != "prompt_snapshot":
            self._out.context(notices.attachment_text(record, attachment))
            if kind == "hook_stopped_continuation":
                self._end_turn()

    def _system(self, record: Json) -> None:
        self._attach(record)
        self._stamp(record)
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self._state.compaction = self._out.divider(Divider.COMPACTION)
        elif subtype == "local_command":
            self._speech.notice(as_text(record.get("content")))
        elif text := notices.system_text(record):
            self._out.context(text)
        elif subtype not in notices.SILENT_SUBTYPES and "content" not in record:
            self._out.note_unread(f"system/{subtype}")
        if subtype in notices.END_MARKERS or record.get("preventContinuation") is True:
            self._end_turn()

    def _summary(self, text: str) -> None:
        position, self._state.compaction = self._state.compaction, None
        if position is None:
            self._out.divider(Divider.COMPACTION, text)
        else:
            self._out.amend(position, text=text, place=self._out.place)
