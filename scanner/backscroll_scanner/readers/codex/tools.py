"""Tool calls: from response items, and corrected by the events that report on them."""

import re
from urllib.parse import unquote

from msgspec import Struct

from backscroll_scanner.model import Action, EventDetails, EventFields, FileChange, Status
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text, readable, required
from backscroll_scanner.readers.codex import patches
from backscroll_scanner.readers.codex.agents import Children, agent_answer
from backscroll_scanner.readers.codex.markup import without_citations
from backscroll_scanner.readers.codex.outputs import Outcome, has_failed, outcome_of, tool_names
from backscroll_scanner.readers.codex.printed import Labels, labels_in
from backscroll_scanner.readers.codex.questions import answers_in
from backscroll_scanner.readers.codex.requests import (
    AGENT_TOOLS,
    SHELL_TOOLS,
    command_line,
    request_of,
)
from backscroll_scanner.readers.codex.wrappers import digest_of, has_image

_ANSWERED_BY_PROVIDER = ("web_search_call", "image_generation_call")
_PULL_REQUEST_TOOL = "create_pull_request"
_PULL_REQUEST = re.compile(
    r'(?:^|"url": ?")(https://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+)(?:"|\s*$)', re.MULTILINE
)
_REMEMBERED_CALLS = 256


class Call(Struct, omit_defaults=True, gc=False):
    position: int
    name: str
    runs: bool = False  # a command, which ends with an exit code
    edits: bool = False  # its changes are those that it asked for, until a report has exact ones
    labels: Labels | None = None  # of a script
    polls: str | None = None  # the process or script that it waits for
    offered: tuple[str, ...] = ()
    opens_pull_request: bool = False

    answered: bool = False
    stopped: bool = False
    failed: bool = False
    reported: bool = False  # an event has told how it ended
    session: str | None = None  # the process or script that it left running


class Calls(Struct, omit_defaults=True):
    """The calls that something may still be reported of, by id."""

    recent: dict[str, Call] = {}
    script: str | None = None  # the id of the script that is running
    goal: int | None = None  # the digest of one that the model set itself

    def begin_turn(self) -> None:
        self.recent = {key: call for key, call in self.recent.items() if call.session}

    def take_call(self, item: Json, out: Recorder) -> None:
        call_id = as_text(item.get("call_id")) or as_text(item.get("id"))
        request = request_of(item, out.facts.latest_cwd or out.facts.cwd)
        name, text, runs = request.name, request.text, request.action is Action.RUN
        position = out.call(
            call_id, name, text, request.action, workdir=request.workdir, changes=request.changes
        )
        if item["type"] in _ANSWERED_BY_PROVIDER:
            out.result(call_id, "", Status.FAILED if item.get("status") == "failed" else Status.OK)
            return
        call = Call(position, name, runs, bool(request.changes), None, request.polls)
        call.offered = request.offered
        call.opens_pull_request = "pr create" in text if runs else name.endswith(_PULL_REQUEST_TOOL)
        if item.get("name") == "exec" and "input" in item:
            call.labels, self.script = labels_in(as_text(item["input"])), call_id
            if not runs:
                out.watch_for_commit(position, text)
        elif name == "wait":
            self.script = self._starter_of(request.polls) or call_id
            call.labels = self.recent.get(self.script, call).labels or Labels()
        if request.goal:
            self.goal = digest_of(request.goal)
        self.recent[call_id] = call
        if len(self.recent) > _REMEMBERED_CALLS:
            del self.recent[next(iter(self.recent))]

    def take_output(self, item: Json, record: Json, children: Children, out: Recorder) -> None:
        call_id = required(item, "call_id", str)
        call = self.recent.get(call_id) or Call(-1, "shell")
        output = tool_names(item["tools"]) if "tools" in item else item.get("output")
        outcome = outcome_of(output, call.name, call.labels)
        call.answered, call.stopped = True, outcome.status is Status.UNFINISHED
        details: EventDetails = {"duration": outcome.duration}
        if has_image(output):
            details["images"] = images_in(record, out.place)
        text, typed = outcome.text, ""
        if call.name in AGENT_TOOLS:
            if call.name == "spawn_agent":
                children.take_answer(text, call.position, out)
            text = agent_answer(text)
        elif call.name == "request_user_input":
            text, typed = answers_in(text, call.offered)
        elif call.name == "web__run":
            text = without_citations(text)
        if call.polls and self._pass_on(call, outcome, out):
            status = Status.OK  # the failure is that of the call waited for, and counts once
        else:
            status = _judge(call, outcome, details, out)
        out.result(call_id, text, status, **details)
        if typed:
            out.prompt(typed)
        if call.name in SHELL_TOOLS and call.labels is None and outcome.exit_code is not None:
            self.recent.pop(call_id, None)

    def take_report(self, report: Json, out: Recorder) -> None:
        """Take a legacy `…_end` event or a completed item. It may precede the call's output."""
        call_id = as_text(report.get("call_id") or report.get("id"))
        in_script = call_id not in self.recent and call_id.startswith("exec-")
        if in_script:
            starter = self._starter_of(readable(report.get("process_id")))
            call_id = starter or self.script or ""
        if (call := self.recent.get(call_id)) is None:
            return
        failed, fields = has_failed(report), EventFields()
        if changes := patches.recorded_changes(report.get("changes")):
            _take_changes(call, () if failed else changes, in_script, out)
        if (exit_code := as_int(report.get("exit_code"))) is not None and not call.failed:
            fields["exit_code"], fields["outcome_unknown"] = exit_code, False
            call.reported = True
        if in_script:
            _note_step(call, report, out)
        elif call.answered and (output := as_text(report.get("aggregated_output"))):
            fields["output"] = output  # it outlived its call, and has since printed more
        call.failed |= failed
        if failed and call.answered and not call.stopped:
            fields["status"] = Status.FAILED
        if report.get("status") == "declined":
            fields["declined"] = True
        if fields:
            out.amend(call.position, **fields)

    def take_spawn_report(self, report: Json, out: Recorder) -> None:
        call_id = as_text(report.get("call_id") or report.get("event_id") or report.get("id"))
        child_id = as_text(report.get("new_thread_id") or report.get("agent_thread_id"))
        if (call := self.recent.get(call_id)) and call.name == "spawn_agent" and child_id:
            out.amend(call.position, child_id=child_id)

    def _starter_of(self, session: str | None) -> str | None:
        if not session:
            return None
        return next((key for key, call in self.recent.items() if call.session == session), None)

    def _pass_on(self, poll: Call, outcome: Outcome, out: Recorder) -> bool:
        """Join what a poll brought to the call that started it all, if that is known."""
        starter = self.recent.get(self._starter_of(poll.polls) or "")
        if starter is None or poll.stopped or (poll.failed and not starter.failed):
            return False
        if poll.name != "wait" and outcome.exit_code is None:
            if outcome.status is Status.FAILED:
                return False  # the poll itself was refused
            if outcome.session != poll.polls:
                poll.session = outcome.session  # a script that polls has not come back yet
            outcome = Outcome(outcome.text, session=poll.polls)
        if outcome.text and (starter.labels is not None or not starter.reported):
            out.extend(starter.position, output=outcome.text)
        if self._pass_on(starter, outcome, out):
            if starter.session == poll.polls and outcome.session != poll.polls:
                starter.session = None
        else:
            details = EventDetails()
            status = _judge(starter, outcome, details, out)
            out.amend(starter.position, status=status, **details)
        return True


def _judge(call: Call, outcome: Outcome, details: EventDetails, out: Recorder) -> Status:
    """Give a call's status after an output of its own or of a poll, and fill in its details."""
    call.session = None if outcome.session == call.polls else outcome.session
    if outcome.exit_code is not None and (outcome.exit_code or not call.failed):
        details["exit_code"] = outcome.exit_code
    if outcome.declined:
        details["declined"] = True
    if call.stopped:
        return Status.UNFINISHED
    call.failed |= outcome.status is Status.FAILED
    if call.runs:
        details["outcome_unknown"] = outcome.exit_code is None and not (
            call.failed or call.reported
        )
    if call.failed and call.edits and not (call.runs and outcome.exit_code):
        details["changes"] = ()
    if call.opens_pull_request and (url := _PULL_REQUEST.search(outcome.text)):
        out.link_pull_request(url[1])
    return Status.FAILED if call.failed else Status.OK


def _take_changes(
    call: Call, changes: tuple[FileChange, ...], in_script: bool, out: Recorder
) -> None:
    if call.edits or not in_script:
        out.amend(call.position, changes=changes)
    else:
        out.extend(call.position, changes=changes)
    call.edits = False


def _note_step(script: Call, report: Json, out: Recorder) -> None:
    """Learn from a report what the text of its script did not tell."""
    command = command_line(report.get("command"))
    if command and script.name == "exec" and not (script.runs or has_failed(report)):
        folder = unquote(as_text(report.get("cwd")).removeprefix("file://"))
        out.note_command(script.position, command, folder)
    tool = as_text(as_dict(report.get("invocation", report)).get("tool"))
    if tool.endswith(_PULL_REQUEST_TOOL):
        result = as_dict(report.get("result"))
        created = as_dict(as_dict(result.get("Ok", result)).get("structuredContent"))
        out.link_pull_request(as_text(created.get("url")))
