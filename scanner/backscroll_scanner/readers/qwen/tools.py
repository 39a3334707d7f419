"""Qwen Code's tools, and what their results say."""

import re

from backscroll_scanner.model import (
    Action,
    EventDetails,
    FileChange,
)
from backscroll_scanner.reader_kit.diffs import hunks_in
from backscroll_scanner.reader_kit.images import images_in
from backscroll_scanner.reader_kit.outcomes import add_outcome, add_typed_answers
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_int,
    as_number,
    as_text,
    readable,
)

TOOLBOX: Toolbox = {
    "run_shell_command": (Action.RUN, "command"),
    "read_file": (Action.READ, "file_path"),
    "list_directory": (Action.READ, "path"),
    "edit": (Action.EDIT, "file_path"),
    "replace": (Action.EDIT, "file_path"),
    "write_file": (Action.EDIT, "file_path"),
    "glob": (Action.SEARCH, "pattern"),
    "grep_search": (Action.SEARCH, "pattern"),
    "web_fetch": (Action.WEB, "url"),
    "web_search": (Action.WEB, "query"),
    "agent": (Action.DELEGATE, "description"),
    "task": (Action.DELEGATE, "description"),
    "exit_plan_mode": (Action.OTHER, "plan"),
}

_REFUSAL = re.compile(
    r"(?:\[Operation Cancelled\] Reason: )?User did not allow|User declined to answer"
    r"|Qwen Code requires permission to use"
)
_ANSWERS = "User has provided the following answers:"
_ANSWER_HEADING = re.compile(r"^\*\*[^\n]*?\*\*: ", re.MULTILINE)


def add_result(out: Recorder, record: Json, result: Json, offered: list[str]) -> str:
    """Join one `functionResponse` to its call, and give its output."""
    outcome, response = as_dict(record.get("toolCallResult")), as_dict(result.get("response"))
    output = readable(response.get("error") or response.get("output", response or None))
    failed = outcome.get("status") in ("error", "cancelled") or bool(response.get("error"))
    is_question = result.get("name") == "ask_user_question"
    details = _details(outcome)
    details["images"] = images_in(record, out.place)
    details["declined"] = (failed or is_question) and bool(_REFUSAL.match(output))
    call_id = as_text(result.get("id")) or as_text(outcome.get("callId"))
    add_outcome(out, call_id, output, failed=failed, **details)
    if is_question and output.startswith(_ANSWERS):
        add_typed_answers(out, _ANSWER_HEADING.split(output)[1:], offered)
    return output


def _details(outcome: Json) -> EventDetails:
    display = as_dict(outcome.get("resultDisplay"))
    details = EventDetails(exit_code=as_int(display.get("exitCode")))
    if (milliseconds := as_number(outcome.get("durationMs"))) is not None:
        details["duration"] = milliseconds / 1000
    path, diff = as_text(display.get("filePath")), hunks_in(as_text(display.get("fileDiff")))
    if path and diff:
        details["changes"] = (FileChange(path, diff),)
    return details
