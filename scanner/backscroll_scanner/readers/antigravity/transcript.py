"""Turns Antigravity's steps, once they are in order, into events."""

import re

from backscroll_scanner.model import Cause, Failure, Status
from backscroll_scanner.places import is_home
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.checkout import is_within
from backscroll_scanner.reader_kit.outcomes import add_outcome
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_int, as_text, as_time
from backscroll_scanner.readers.antigravity import tools
from backscroll_scanner.readers.antigravity.state import State, Waiting

PROMPT, REPLY = "USER_INPUT", "PLANNER_RESPONSE"

_INJECTED = ("SYSTEM_MESSAGE", "CHECKPOINT", "CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS")
_REMINDER = "EPHEMERAL_MESSAGE"  # the same rules again, before nearly every reply
_REQUEST = re.compile(r"<USER_REQUEST>(.*)</USER_REQUEST>|<USER_REQUEST>(.*)", re.DOTALL)
_BLOCK = re.compile(r"<(ADDITIONAL_METADATA|USER_SETTINGS_CHANGE)>.*?(</\1>|\Z)", re.DOTALL)
_MODEL = re.compile(r"`Model Selection` from .{1,100}? to (.{1,100}?)\.(?:\s|$)")
_TASK = re.compile(r"background task with task id: (\S+)")
_REPORT = re.compile(r'content=Task id "([^"]+)" (finished|was canceled) with result:')
_RESETS_IN = re.compile(r"Resets in (?=\d)(?:(\d{1,5})h)?(?:(\d\d?)m)?(?:(\d\d?)s)?")


class Transcript:
    def __init__(self, out: Recorder, *, is_encoded_twice: bool, infers_folder: bool) -> None:
        self._out, self._state = out, out.state(State)
        self._is_encoded_twice, self._infers_folder = is_encoded_twice, infers_folder

    def take(self, index: int, step: Json) -> None:
        out, kind, text = self._out, as_text(step.get("type")), as_text(step.get("content"))
        out.time = as_time(step.get("created_at")) or out.time
        if kind == PROMPT:
            self._prompt(index, text)
        elif kind == REPLY:
            self._reply(index, step)
        elif kind == "ERROR_MESSAGE":
            self._error(index, step)
        elif kind in _INJECTED or step.get("source") == "USER_EXPLICIT":
            self._note(text)
        elif step.get("source") == "MODEL":
            self._result(index, step)
        elif kind != _REMINDER:
            out.note_unread(f"step/{kind}")

    def _prompt(self, index: int, text: str) -> None:
        out, state = self._out, self._state
        out.end_unrecorded()
        out.begin_turn()
        state.prompts.append((index, out.count))
        state.retries = Retries()
        if request := _REQUEST.search(text):
            typed, rest = request[1] or request[2] or "", text.replace(request[0], "")
        else:
            typed, rest = _BLOCK.sub("", text), ""
        if model := _MODEL.search(rest):
            out.use_model(model[1])
        if typed.strip():
            out.prompt(typed.strip())
        out.context(_BLOCK.sub("", rest).strip())  # such as the approval of a plan

    def _reply(self, index: int, step: Json) -> None:
        out, state = self._out, self._state
        while state.waiting:  # the model went on, so they are over, but their steps were not logged
            self._settle(state.waiting.pop(0))
        state.last_reply = (index, out.time or 0.0)
        state.retries.go_on(out)
        out.continue_turn()
        out.reasoning(as_text(step.get("thinking")))
        out.reply(as_text(step.get("content")))
        calls = as_dicts(step.get("tool_calls"))
        for number, each in enumerate(calls, index + 1):
            self._call(number, as_text(each.get("name")), as_dict(each.get("args")))
        if not calls:
            out.complete()

    def _call(self, index: int, name: str, arguments: Json) -> None:
        out, state = self._out, self._state
        call = tools.describe(
            name, tools.decoded(arguments) if self._is_encoded_twice else arguments
        )
        if call.workdir and self._infers_folder:
            self._work_in(call.workdir)
        call.add_to(out, str(index), name)
        state.waiting.append(Waiting(index, name, call.changes[0].path if call.changes else ""))

    def _work_in(self, folder: str) -> None:
        facts = self._out.facts
        if facts.cwd and is_home(facts.cwd):  # where commands run before there is a project
            facts.cwd = facts.latest_cwd = None
        if not (facts.latest_cwd and is_within(folder, facts.latest_cwd)):
            self._out.work_in(folder)

    def _settle(self, call: Waiting) -> None:
        out = self._out
        time, out.time = out.time, None
        add_outcome(out, str(call.index), "", failed=False, name=call.name, outcome_unknown=True)
        out.time = time

    def _result(self, index: int, step: Json) -> None:
        out, text = self._out, as_text(step.get("content"))
        if not (call := self._take_call(index, as_text(step.get("type")))):
            out.context(text)
            return
        output, failed, details = tools.outcome(call, step)
        at = add_outcome(out, str(call.index), output, failed=failed, name=call.name, **details)
        if details.get("outcome_unknown") and (task := _TASK.search(text)):
            self._state.tasks[task[1]] = at

    def _take_call(self, index: int, kind: str) -> Waiting | None:
        """Calls have no ids. Their results follow in order, but some are never logged."""
        fitting = [call for call in self._state.waiting if tools.fits(call.name, kind)]
        exact = [call for call in fitting if call.index == index]
        if call := next(iter(exact or fitting), None):
            self._state.waiting.remove(call)
        return call

    def _note(self, text: str) -> None:
        out, report = self._out, _REPORT.search(text)
        if not report or (position := self._state.tasks.pop(report[1], None)) is None:
            out.context(text)
            return
        output = text[report.end() :].removesuffix("</SYSTEM_MESSAGE>")
        out.extend(position, output=tools.tidied(output))
        if (code := tools.exit_code(output)) is not None:
            status = Status.FAILED if code else Status.OK
            out.amend(position, status=status, exit_code=code, outcome_unknown=False)

    def _error(self, index: int, step: Json) -> None:
        out, state = self._out, self._state
        message = as_text(step.get("error")) or tools.tidied(as_text(step.get("content")))
        if "tool call" in message and state.waiting:
            self._result(index, {"status": "ERROR", "content": message})
            return
        state.retries.fail(out, _failure(message, as_int(step.get("error_code")), out.time))


def _failure(message: str, status: int | None, time: float | None) -> Failure:
    if "quota" not in message:
        cause = cause_of_error(message, status)
        is_providers = cause is Cause.UNKNOWN and "model" in message
        return Failure(Cause.PROVIDER_ERROR if is_providers else cause, message)
    if not (time and (wait := _RESETS_IN.search(message))):
        return Failure(Cause.USAGE_LIMIT, message)
    hours, minutes, seconds = (int(part or 0) for part in wait.groups())
    return Failure(Cause.USAGE_LIMIT, message, time + 3600 * hours + 60 * minutes + seconds)
