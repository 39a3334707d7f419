"""Gemini CLI's tools, and what their results say."""

import re

from backscroll_scanner.model import Action, EventDetails, FileChange, Image
from backscroll_scanner.reader_kit.diffs import hunks_in
from backscroll_scanner.reader_kit.outcomes import add_outcome, add_typed_answers, offered_answers
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    embedded,
    readable,
)

_SHELL = "run_shell_command"

TOOLBOX: Toolbox = {
    _SHELL: (Action.RUN, "command"),
    "read_file": (Action.READ, "file_path"),
    "read_many_files": (Action.READ, ""),
    "list_directory": (Action.READ, "directory"),
    "write_file": (Action.EDIT, "file_path"),
    "replace": (Action.EDIT, "file_path"),
    "glob": (Action.SEARCH, "pattern"),
    "grep_search": (Action.SEARCH, "pattern"),
    "search_file_content": (Action.SEARCH, "pattern"),
    "google_web_search": (Action.WEB, "query"),
    "web_fetch": (Action.WEB, "prompt"),
    "invoke_agent": (Action.DELEGATE, "prompt"),
    "complete_task": (Action.OTHER, "result"),
    "exit_plan_mode": (Action.OTHER, "plan_path"),
    "save_memory": (Action.OTHER, "fact"),
    "update_topic": (Action.OTHER, "title"),
}
ENDINGS = ("success", "error", "cancelled")

_WRAPPER = ("<untrusted_context>\n", "\n</untrusted_context>")
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_EXIT_CODE = re.compile(r"Exit Code: (-?\d{1,10})\s*")
_OLD_HEADER = re.compile(r"Command: .*?\nDirectory: [^\n]*\n(?=Output: )", re.DOTALL)
_REFUSAL = re.compile(
    r"(?:\[Operation Cancelled\] Reason: )?(?:User did not allow|User denied execution)"
    r"|Tool execution (?:for \S+ )?(?:denied by policy|blocked)"
)
_PLAN_REJECTED = re.compile(
    r"Plan rejected\.(?: User feedback: (.*?)\s*The plan is stored at: )?", re.DOTALL
)


def add_result(out: Recorder, call: Json, position: int, images: tuple[Image, ...]) -> None:
    name, output, exit_code = call["name"], _output(call), None
    failed = call["status"] != "success"
    rejected = _PLAN_REJECTED.match(output) if name == "exit_plan_mode" else None
    declined = bool(rejected or (failed and _REFUSAL.match(output)))
    if call["status"] == "cancelled" and not declined:
        out.amend(position, output=output, changes=())
        return
    if name == _SHELL and not failed:  # a command is a "success" whatever became of it
        output, exit_code, failed = _shell_outcome(output)
    answers = as_dict(embedded(output).get("answers")) if name == "ask_user" else {}
    details = EventDetails(
        exit_code=exit_code, images=images, declined=declined, child_id=as_text(call.get("agentId"))
    )
    if changes := _changes(call):
        details["changes"] = changes
    add_outcome(
        out,
        as_text(call.get("id")),
        "\n".join(map(readable, answers.values())) or output,
        failed=failed,
        reason=rejected[1] or "" if rejected else "",
        **details,
    )
    questions = as_dict(call.get("args")).get("questions")
    add_typed_answers(out, answers.values(), ("Yes", "No", *offered_answers(questions)))


def _output(call: Json) -> str:
    texts = []
    for part in as_dicts(call.get("result")):
        response = as_dict(as_dict(part.get("functionResponse")).get("response"))
        named = [response[key] for key in ("output", "error") if key in response]
        texts += [readable(each) for each in named or (response or part.get("text"),)]
    bare = (text.removeprefix(_WRAPPER[0]).removesuffix(_WRAPPER[1]) for text in texts)
    return "\n".join(filter(None, bare)) or as_text(call.get("resultDisplay"))


def _shell_outcome(output: str) -> tuple[str, int | None, bool]:
    """Only the lines that end a result are Gemini's; the command may print their like."""
    lines = output.rstrip().rsplit("\n", len(_TRAILER))
    exit_code, signals = None, []
    while len(lines) > 1 and lines[-1].startswith(_TRAILER):
        line = lines.pop()
        if exit_code is None and (match := _EXIT_CODE.fullmatch(line)):
            exit_code = int(match[1])
        elif line.startswith("Signal: ") and line[8:] not in ("(none)", "0"):
            signals.append(line)
    text = "\n".join(lines)
    if header := _OLD_HEADER.match(text):
        text = text[header.end() :].removesuffix("\nError: (none)")
    text = "\n".join((text, *signals)).removeprefix("Output: ")
    return text, exit_code, bool(exit_code or signals)


def _changes(call: Json) -> tuple[FileChange, ...]:
    display = as_dict(call.get("resultDisplay"))
    path = as_text(display.get("filePath")) or as_text(as_dict(call.get("args")).get("file_path"))
    if path and "fileDiff" in display:
        return (FileChange(path, hunks_in(as_text(display.get("fileDiff")))),)
    return ()
