"""Gemini CLI's tools, and what their results say."""

import re

from backscroll_scanner.model import Action, FileChange, Image, Status
from backscroll_scanner.reader_kit.diffs import hunks_in
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, readable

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
}
ENDINGS = ("success", "error", "cancelled")

_WRAPPER = ("<untrusted_context>\n", "\n</untrusted_context>")
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_EXIT_CODE = re.compile(r"Exit Code: (-?\d{1,10})\s*")


def add_result(out: Recorder, call: Json, position: int, images: tuple[Image, ...]) -> None:
    output, exit_code = _output(call), None
    failed = call["status"] == "error"
    if call["status"] == "cancelled":
        out.amend(position, output=output, changes=())
        return
    if call["name"] == _SHELL and not failed:  # a command is a "success" whatever became of it
        output, exit_code, failed = _shell_outcome(output)
    out.result(
        as_text(call.get("id")),
        output,
        Status.FAILED if failed else Status.OK,
        exit_code=exit_code,
        images=images,
    )
    if failed or (changes := _changes(call)):
        out.amend(position, changes=() if failed else changes)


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
    text = "\n".join(lines + signals).removeprefix("Output: ")
    return text, exit_code, bool(exit_code or signals)


def _changes(call: Json) -> tuple[FileChange, ...]:
    display = as_dict(call.get("resultDisplay"))
    path = as_text(display.get("filePath")) or as_text(as_dict(call.get("args")).get("file_path"))
    if path and "fileDiff" in display:
        return (FileChange(path, hunks_in(as_text(display.get("fileDiff")))),)
    return ()
