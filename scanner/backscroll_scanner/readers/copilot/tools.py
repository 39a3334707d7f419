"""Copilot CLI's tools, and what their results say."""

import re

from msgspec import Struct

from backscroll_scanner.model import Action
from backscroll_scanner.reader_kit.outcomes import add_outcome
from backscroll_scanner.reader_kit.patches import changes_in_patch
from backscroll_scanner.reader_kit.plans import questions_text
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text, embedded, readable

DELEGATE = "task"
QUESTION = "ask_user"

_TOOLBOX: Toolbox = {
    "bash": (Action.RUN, "command"),
    "powershell": (Action.RUN, "command"),
    "view": (Action.READ, "path"),
    "edit": (Action.EDIT, "path"),
    "create": (Action.EDIT, "path"),
    "grep": (Action.SEARCH, "pattern"),
    "rg": (Action.SEARCH, "pattern"),
    "glob": (Action.SEARCH, "pattern"),
    "web_fetch": (Action.WEB, "url"),
    "web_search": (Action.WEB, "query"),
    DELEGATE: (Action.DELEGATE, "description"),
    QUESTION: (Action.OTHER, "message"),
    "exit_plan_mode": (Action.OTHER, "summary"),
    "read_agent": (Action.OTHER, "agent_id"),
    "read_bash": (Action.OTHER, "shellId"),
    "stop_bash": (Action.OTHER, "shellId"),
    "write_bash": (Action.OTHER, "input"),
    "report_intent": (Action.OTHER, "intent"),
    "skill": (Action.OTHER, "skill"),
    "sql": (Action.OTHER, "query"),
    "task_complete": (Action.OTHER, "summary"),
    "update_todo": (Action.OTHER, "todos"),
}
_EDITOR = "str_replace_editor"  # early versions' one tool for viewing and editing
_EXIT_CODE = re.compile(r"<[^<>]*with exit code (-?\d{1,10})>\s*\Z")
_REFUSAL_CODES = ("denied", "rejected")
_REFUSED_BY_USER = "The user rejected this tool call"
_REFUSALS = (_REFUSED_BY_USER, "Permission denied and could not", "Permission to run this tool")
_FEEDBACK = f"{_REFUSED_BY_USER}. User feedback:"
_TYPED_ANSWER = "User responded: "  # a choice reads "User selected: "


class Outcome(Struct, frozen=True):
    output: str
    failed: bool
    declined: bool
    exit_code: int | None

    @property
    def stops_the_turn(self) -> bool:
        """With a reason, the model would go on."""
        return self.declined and self.output.rstrip(". ") == _REFUSED_BY_USER


def describe(name: str, arguments: object, folder: str | None) -> Call:
    named = embedded(arguments)
    if name == "apply_patch":
        patch = as_text(named.get("input")) or as_text(arguments)
        return Call(patch, Action.EDIT, changes=changes_in_patch(patch, folder))
    if name == QUESTION and "question" in named:
        return Call(questions_text([named]))
    tool = name
    if name == _EDITOR:
        tool = "view" if named.get("command") == "view" else "edit"
    return describe_call(_TOOLBOX, tool, named or arguments)


def add_request(out: Recorder, call_id: str, name: str, arguments: object) -> None:
    describe(name, arguments, out.facts.latest_cwd).add_to(out, call_id, name)


def outcome_of(data: Json) -> Outcome:
    """A command that exits with an error is recorded as a success."""
    error, failed = data.get("error"), data.get("success") is False
    output = readable(
        as_dict(data.get("result")).get("content") or as_dict(error).get("message") or error
    )
    exit_code = as_int(as_dict(data.get("shellExecution")).get("exitCode"))
    if exit_code is None and (match := _EXIT_CODE.search(output[-120:])):
        exit_code = int(match[1])
    refused = as_dict(error).get("code") in _REFUSAL_CODES or output.startswith(_REFUSALS)
    return Outcome(output, failed or bool(exit_code), failed and refused, exit_code)


def add_result(out: Recorder, call_id: str, outcome: Outcome, *, is_answer: bool = False) -> int:
    opening = _FEEDBACK if outcome.declined else _TYPED_ANSWER
    is_typed = (outcome.declined or is_answer) and outcome.output.startswith(opening)
    return add_outcome(
        out,
        call_id,
        outcome.output,
        failed=outcome.failed,
        reason=outcome.output.removeprefix(opening) if is_typed else "",
        declined=outcome.declined,
        exit_code=outcome.exit_code,
    )
