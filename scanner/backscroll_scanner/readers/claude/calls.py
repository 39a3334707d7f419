"""Joins each call with its result, and with the reports that it sends from the background."""

from backscroll_scanner.model import Action, EventDetails, Status
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, required
from backscroll_scanner.readers.claude import messages, results, tools
from backscroll_scanner.readers.claude.clues import text_digest
from backscroll_scanner.readers.claude.edits import change_in
from backscroll_scanner.readers.claude.kinship import HANDOVER_SECONDS
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.state import State
from backscroll_scanner.sources.tree import cause_of

_REMEMBERED_TASKS = 128
_REMEMBERED_PROMPTS = 32
_REMEMBERED_OUTPUTS = 32
_PLAN_WENT_ON = "The plan was accepted, and went on in a new thread."
_STRUCTURED_ANSWER = "Structured output provided successfully"


class Calls:
    def __init__(self, rollout: Rollout, out: Recorder) -> None:
        self._rollout = rollout
        self._out = out
        self._state = out.state(State).calls

    def call(self, block: Json) -> None:
        state = self._state
        call_id, name = required(block, "id", str), required(block, "name", str)
        call, arguments = tools.describe(name, block.get("input")), as_dict(block.get("input"))
        position = call.add_to(self._out, call_id, name)
        if delegates := call.action is Action.DELEGATE:
            prompt = text_digest(as_text(arguments.get("prompt")))
            remember(state.prompts, prompt, position, _REMEMBERED_PROMPTS)
        elif name in tools.PLAN_TOOLS:
            state.plan = call_id, text_digest(call.input)
        goes_on = arguments.get("run_in_background") or name in ("Monitor", "SendMessage", "Skill")
        if goes_on or delegates:
            remember(state.tasks, call_id, position, _REMEMBERED_TASKS)

    def result(self, record: Json, block: Json) -> list[str]:
        """Take a result, and give what the person typed into it."""
        out, details = self._out, as_dict(record.get("toolUseResult"))
        call_id, content = required(block, "tool_use_id", str), block.get("content")
        output = results.output_of(content, details)
        if record.get("toolDenialKind") == "interrupted":
            # Made up when a killed thread was resumed, perhaps days later.
            out.time = None
            out.result(call_id, output, Status.UNFINISHED)
            return []
        if persisted := results.persisted_file(output):
            output = self._persisted(persisted) or output
        if block.get("is_error") is True or details.get("interrupted") is True:
            return self._failure(record, call_id, output)
        fields: EventDetails = {}
        if change := change_in(details):
            fields["changes"] = (change,)
        if isinstance(content, list) and messages.has_image(as_dicts(content)):
            fields["images"] = images_in(record, out.place)
        if agent_id := as_text(details.get("agentId")):
            fields["child_id"] = self._rollout.side.children.get(agent_id, agent_id)
        position = out.result(call_id, output, Status.OK, **fields)
        if "gitOperation" in details and (commit := results.commit_made(details)):
            out.link_commit(position, commit)
        if task_id := results.task_id(details, content):
            for name in (call_id, task_id):
                remember(self._state.tasks, name, position, _REMEMBERED_TASKS)
        if record.get("toolEndsTurn") is True or output == _STRUCTURED_ANSWER:
            out.complete()
        return results.typed_answers(details) if "answers" in details else []

    def report(self, text: str) -> None:
        """Take one or more reports of background tasks."""
        for part in text.split("</task-notification>\n<task-notification>"):
            report, tasks = results.report_in(part), self._state.tasks
            position = next((tasks[name] for name in report.ids if name in tasks), None)
            if position is None:
                self._out.context(report.text)
                continue
            self._out.extend(position, output=report.text)
            if report.failed:
                self._out.amend(position, status=Status.FAILED, exit_code=report.exit_code)

    def _failure(self, record: Json, call_id: str, output: str) -> list[str]:
        out, state = self._out, self._state
        told_to_stop = results.is_told_to_stop(output)
        if told_to_stop and self._is_accepted_plan(call_id):
            state.plan_went_on = True
            out.result(call_id, _PLAN_WENT_ON, Status.OK)
            out.complete()
            return []
        state.told_to_stop |= told_to_stop
        declined, code = results.is_declined(record, output), results.exit_code(output)
        out.result(call_id, output, Status.FAILED, changes=(), exit_code=code, declined=declined)
        return [reason] if declined and (reason := results.typed_reason(output)) else []

    def _is_accepted_plan(self, call_id: str) -> bool:
        """It is recorded as a refusal, so only the thread that it began can tell."""
        if self._state.plan is None or self._state.plan[0] != call_id:
            return False
        return any(
            handover.plan == self._state.plan[1]
            or abs(handover.time - (self._out.time or 0)) <= HANDOVER_SECONDS
            for handover in self._rollout.side.kinship.handovers
        )

    def _persisted(self, name: str) -> str:
        root = self._rollout.root
        path = root.absolute(f"projects/{self._rollout.side.project}/{name}")
        try:
            return decoded(root.read(path))
        except FileNotFoundError:
            self._state.missing_outputs.append(path.rpartition("/")[2])
            del self._state.missing_outputs[:-_REMEMBERED_OUTPUTS]
        except Unreadable as error:
            self._out.warn(path, str(error))
        except (PermissionError, IsADirectoryError, NotADirectoryError) as error:
            self._out.warn(path, cause_of(error))
        return ""
