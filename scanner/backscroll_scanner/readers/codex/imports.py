"""Threads that Codex imported from another agent, with that agent's tool calls as text."""

import re

from backscroll_scanner.model import Action, Origin, Status
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_dict, as_dicts, as_text

TURN_PREFIX = "external-import-turn-"

_LEDGER = "external_agent_session_imports.json"
_END = "<EXTERNAL SESSION IMPORTED>"
# Such an agent keeps its threads below `projects`, in a hidden folder that bears its name.
_SOURCE = re.compile(r"(?:(?P<root>.*/\.(?P<agent>[a-z]+)[^/]*)/projects/)?.*?(?P<id>[^/]+)\.jsonl")
_NOTE = re.compile(
    r"^\[external_agent_tool_(call|result)(?:: ([^\]\n]+))?\]\n(.*?)\n?"
    r"(?:^\[/external_agent_tool_\1\]|\Z)",
    re.DOTALL | re.MULTILINE,
)
_FIELD = re.compile(r"^(command|file|input): (.*)", re.DOTALL | re.MULTILINE)
_GENERATED = re.compile(
    r"\s*(?:<[a-z]+(?:-[a-z]+)+>|\[Request interrupted|\[external unsupported"
    r"|This session is being continued from a previous conversation)"
)


def source_files(root: Root) -> dict[str, str]:
    """Give the file that each imported thread was made from, by thread id."""

    def read() -> dict[str, str]:
        return {
            as_text(record.get("imported_thread_id")): as_text(record.get("source_path"))
            for record in as_dicts(as_dict(root.document(_LEDGER)).get("records"))
        }

    return root.memo([_LEDGER], dict[str, str], read) or {}


def link_to_source(path: str, host: str | None, out: Recorder) -> None:
    source = _SOURCE.fullmatch(path.removeprefix("\\\\?\\").replace("\\", "/"))
    if source:
        out.facts.parent_id = source["id"]
        if source["root"]:
            out.facts.parent_origin = Origin(host, source["agent"], source["root"])


def is_generated(prompt: str) -> bool:
    """The import makes a prompt of all that the other agent put in the person's name."""
    return _GENERATED.match(prompt) is not None


def take_reply(text: str, out: Recorder) -> None:
    """The notes have no ids, so each result goes to the earliest call that lacks one."""
    start = 0
    for note in _NOTE.finditer(text):
        out.reply(text[start : note.start()].strip())
        start = note.end()
        kind, name, body = note.groups()
        if kind == "result":
            out.result("", body, Status.FAILED if name == "error" else Status.OK)
        else:
            field = _FIELD.search(body)
            action = Action.RUN if field and field[1] == "command" else Action.OTHER
            out.call("", name or "tool", field[2] if field else body, action)
    out.reply(text[start:].replace(_END, "").strip())


def has_notes(text: str) -> bool:
    return text.startswith("[external_agent_tool_")
