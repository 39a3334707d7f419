"""Takes a tool's output apart from what Codex wrapped it in."""

import re

from msgspec import Struct

from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import (
    BadJson,
    as_dict,
    as_dicts,
    as_int,
    as_number,
    as_text,
    embedded,
    parse,
    readable,
    texts_of,
)

_HEADER = re.compile(
    r"(?=Chunk ID: |Wall time|Exit code: |Process (?:exited|running) |Script (?:[cfrt]))"
    r"(?:(?:(?:Exit code:|Process exited with code) (?P<code>-?\d{1,10})"
    r"|Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds"
    r"|Process running with session ID (?P<session>\w+)"
    r"|(?P<failed>Script failed)"
    r"|[^\n]{1,200})\n){1,10}?Output:(?:\n|\Z)"
)
_ABORTED = re.compile(r"(?:Wall time[^\n]*\n)?(aborted(?: by user[^\n]*)?)\s*\Z")
_NOT_CALLED = re.compile(r"unsupported (custom tool )?call|failed to parse function arguments")
_NOT_RUN = re.compile(
    r"(apply_patch verification|exec_command|write_stdin) failed|(execution )?error: "
    r"|failed (to|in) |(exec command|patch) rejected"
)


class Outcome(Struct, gc=False):
    text: str
    status: Status = Status.OK
    exit_code: int | None = None
    duration: float | None = None
    session: str | None = None  # of a command that is still running


def outcome_of(output: object, *, of_process: bool) -> Outcome:
    """Only a command's or a patch's output can say that it failed; others could just quote it."""
    text = _text_of(output)
    if header := _HEADER.match(text):
        code, seconds, session, script_failed = header.groups()
        body, duration = text[header.end() :], float(seconds) if seconds else None
        if not of_process:
            return Outcome(_unwrapped(body), duration=duration)
        exit_code = int(code) if code else None
        status = Status.FAILED if exit_code or script_failed else Status.OK
        return Outcome(body, status, exit_code, duration, session)
    if of_process and text.startswith("{") and "output" in (wrapper := embedded(text)):
        metadata = as_dict(wrapper.get("metadata"))
        exit_code = as_int(metadata.get("exit_code"))
        status = Status.FAILED if exit_code else Status.OK
        duration = as_number(metadata.get("duration_seconds"))
        return Outcome(readable(wrapper["output"]), status, exit_code, duration)
    if aborted := _ABORTED.match(text):
        return Outcome(aborted[1], Status.UNFINISHED)
    refused = _NOT_CALLED.match(text) or (of_process and _NOT_RUN.match(text))
    return Outcome(_unwrapped(text), Status.FAILED if refused else Status.OK)


def _text_of(output: object) -> str:
    if isinstance(output, str):
        return output
    if isinstance(output, list):
        parts = [text for part in as_dicts(output) if (text := as_text(part.get("text")))]
        ended = (part if part.endswith("\n") else f"{part}\n" for part in parts[:-1])
        return "".join((*ended, *parts[-1:]))
    return as_text(as_dict(output).get("content")) or readable(output)


def _unwrapped(text: str) -> str:
    """Older versions give an MCP result's parts as JSON."""
    if not text.startswith(('[{"type":"', '[{"text":"')):
        return text
    try:
        parts = as_dicts(parse(text))
    except BadJson:
        return text
    if all(part.get("type") in ("text", "image") for part in parts):
        return texts_of(parts)
    return text
