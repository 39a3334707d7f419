"""Takes a tool's output apart from what Codex wrapped it in, and judges it."""

import re

from msgspec import Struct

from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import (
    BadJson,
    Json,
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
from backscroll_scanner.readers.codex.printed import Labels, Printed, printed_by_script
from backscroll_scanner.readers.codex.requests import AGENT_TOOLS, SHELL_TOOLS

_PROCESS_TOOLS = {"apply_patch", "write_stdin", "exec", "wait", *SHELL_TOOLS}
_ANSWER_IN_JSON = {"request_user_input", "create_goal", "update_goal", "get_goal", *AGENT_TOOLS}

_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time))?+"
    r"(?=Chunk ID: |Wall time|Exit code: |Process (?:exited|running) |Script (?:[cfrt]))"
    r"(?:(?>(?:Exit code:|Process exited with code) (?P<code>-?\d{1,10})\n"
    r"|Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds\n"
    r"|Process running with session ID (?P<session>\w+)\n"
    r"|Script running with cell ID (?P<cell_id>\S+)\n"
    r"|Script (?P<failed>failed)\n"
    r"|[^\n]{1,200}\n)){1,10}?Output:(?:\n|\Z)"
)
_ABORTED = re.compile(r"(?:Wall time[^\n]*\n)?(aborted(?: by user[^\n]*)?)\s*\Z")
_NOT_CALLED = re.compile(
    r"unsupported (custom tool )?call|failed to parse function arguments|tool call error|err: "
    r"|unable to (locate|read|process) image|image path .* is not a file"
    r"|\w+ (is (unavailable|not allowed|not supported)|handler received)"
    r"|(Tool call|Command) blocked by |user (rejected|cancelled) |This action was rejected"
)
# A process that ran has a header. Without one, these words in the first line are Codex's own.
_NOT_RUN = re.compile(
    r"[^\n]{0,200}?\b(failed|error|reject(ed)?|denied|blocked|invalid|cannot|unable|missing|must"
    r"|not (found|allowed|supported|permitted)|disabled|timed out)\b",
    re.IGNORECASE,
)
_DECLINED = re.compile(
    r"\bRejected\(|\brejected(:| by | due to )|\bapproval policy is |\bblocked by \w+ hook"
    r"|^user (rejected|cancelled) "
)
_DEBUG_FORM = re.compile(r'CreateProcess \{ message: (".*") \}|Rejected\((".*")\)')
_SCRIPT_ERROR = "Script error:"


class Outcome(Struct, gc=False):
    text: str
    status: Status = Status.OK
    exit_code: int | None = None
    duration: float | None = None
    session: str | None = None  # the process or script that is still running
    declined: bool = False


def outcome_of(output: object, tool: str, labels: Labels | None = None) -> Outcome:
    """Judge by what Codex itself wrote, since any output can quote the words of a failure.

    `labels` are given for a script, whatever tool it calls.
    """
    parts = _parts_of(output)
    of_process = labels is not None or tool in _PROCESS_TOOLS
    if parts and (header := _HEADER.match(parts[0])):
        parts[0] = parts[0][header.end() :]
        duration = float(header["seconds"]) if header["seconds"] else None
        if labels is not None:
            return _of_script(header, parts, labels, duration)
        if of_process:
            exit_code = int(header["code"]) if header["code"] else None
            return _ran(Printed(_joined(parts), exit_code, header["session"]), duration)
        return _of_other_tool(_unwrapped(_joined(parts)), tool, duration)
    text = _joined(parts)
    if of_process and text.startswith("{") and "output" in (wrapper := embedded(text)):
        metadata = as_dict(wrapper.get("metadata"))
        printed = Printed(readable(wrapper["output"]), as_int(metadata.get("exit_code")))
        return _ran(printed, as_number(metadata.get("duration_seconds")))
    if aborted := _ABORTED.match(text):
        return Outcome(aborted[1], Status.UNFINISHED)
    if of_process and (_NOT_RUN.match(text) or _NOT_CALLED.match(text)):
        return _refused(text)
    return _of_other_tool(_unwrapped(text), tool, None)


def has_failed(report: Json) -> bool:
    """Judge a legacy `…_end` event or a completed item."""
    result = as_dict(report.get("result"))
    return (
        report.get("status") in ("failed", "declined")
        or report.get("success") is False
        or bool(as_int(report.get("exit_code")))
        or "Err" in result
        or as_dict(result.get("Ok", result)).get("isError") is True
    )


def tool_names(found: object) -> str:
    """List what a search for tools found."""
    lines = []
    for group in as_dicts(found):
        members = as_dicts(group.get("tools"))
        prefix = f"{as_text(group.get('name'))}__" if members else ""
        for tool in members or [group]:
            summary = as_text(tool.get("description")).strip().partition("\n")[0]
            lines.append(f"{prefix}{as_text(tool.get('name'))}: {summary}")
    return "\n".join(lines)


def _ran(printed: Printed, duration: float | None) -> Outcome:
    status = Status.FAILED if printed.exit_code else Status.OK
    return Outcome(printed.text, status, printed.exit_code, duration, printed.session)


def _of_script(
    header: re.Match[str], parts: list[str], labels: Labels, duration: float | None
) -> Outcome:
    prints = [printed_by_script(part, labels) for part in parts if part]
    codes = [each.exit_code for each in prints if each.exit_code is not None]
    sessions = [each.session for each in prints if each.session]
    whole = Printed(
        _joined([each.text for each in prints if each.text]),
        max(codes, key=bool, default=None),
        f"cell {header['cell_id']}" if header["cell_id"] else next(iter(sessions), None),
    )
    outcome = _ran(whole, duration)
    if header["failed"]:
        before, marker, error = outcome.text.rpartition(_SCRIPT_ERROR)
        refusal = _refused(error)
        outcome.text, outcome.declined = before + marker + refusal.text, refusal.declined
        outcome.status, outcome.exit_code = Status.FAILED, outcome.exit_code or None
    return outcome


def _of_other_tool(text: str, tool: str, duration: float | None) -> Outcome:
    if tool in _ANSWER_IN_JSON:
        refused = text[:1] not in ("", "{", "[")
    elif tool == "update_plan":
        refused = bool(text) and not text.startswith("Plan updated")
    else:
        refused = _NOT_CALLED.match(text) is not None
    return _refused(text) if refused else Outcome(text, duration=duration)


def _refused(text: str) -> Outcome:
    declined = _DECLINED.search(text, 0, 20_000) is not None
    # The reason may be quoted once or twice, as Rust prints a value for debugging.
    for _ in range(2):
        if (quoted := _DEBUG_FORM.search(text, 0, 20_000)) is None:
            break
        try:
            text = text.replace(quoted[0], parse(quoted[1] or quoted[2]))
        except BadJson:
            break
    return Outcome(text, Status.FAILED, declined=declined)


def _parts_of(output: object) -> list[str]:
    if isinstance(output, str):
        return [output]
    if isinstance(output, list):
        return [text for part in as_dicts(output) if (text := as_text(part.get("text")))]
    return [as_text(as_dict(output).get("content")) or readable(output)]


def _joined(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    ended = (part if part.endswith("\n") else f"{part}\n" for part in parts[:-1] if part)
    return "".join((*ended, *parts[-1:]))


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
