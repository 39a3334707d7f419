"""Takes a transcript's rows apart, whichever of the three encodings they use."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_text,
    as_time,
    embedded,
    readable,
    texts_of,
)

RESULTS_MARK = "[Tool results]"

_INJECTED = (
    "Current Date & Time:",
    "[Memory context]",
    "[User working memory]",
    "[integration update]",
    "[MCP update]",
    "[skills update]",
    "[skills retracted]",
)
_DATE = re.compile(r"Current Date & Time: ([\d-]{10} [\d:]{8})[^\n]{0,99}UTC([+-]\d\d:\d\d)")
_ATTRIBUTE = re.compile(r'\b(name|id|status)="([^"]*)"')


class Call(Struct, frozen=True, array_like=True):
    id: str
    name: str
    arguments: str


class Result(Struct, frozen=True):
    id: str
    name: str
    output: str
    failed: bool


def reply_and_calls(row: Json, text: str) -> tuple[str, list[Call]]:
    envelope = embedded(text) if text.startswith("{") and "v" not in row else {}
    if "content" in envelope and "tool_calls" in envelope:
        return as_text(envelope["content"]), _calls(as_dicts(envelope["tool_calls"]))
    calls = as_dicts(row.get("tool_calls"))
    if "<tool_call>" not in text:
        return text, _calls(calls)
    prose, *blocks = text.split("<tool_call>")
    written = []
    for block in blocks:
        body, _, rest = block.partition("</tool_call>")
        if "name" in (call := embedded(body)):
            written.append(call)
        prose += rest if "name" in call else f"<tool_call>{block}"
    return prose.strip(), _calls(calls or written)


def native_result(row: Json, text: str) -> Result:
    call_id = as_text(row.get("tool_call_id"))
    envelope = embedded(text) if not call_id and text.startswith("{") else {}
    if "tool_call_id" in envelope:
        call_id, text = as_text(envelope["tool_call_id"]), readable(envelope.get("content"))
    output = text or as_text(row.get("failure_detail"))
    return Result(call_id or as_text(row.get("id")), "", output, row.get("failure") is True)


def text_results(text: str) -> list[Result]:
    results = []
    for block in text.split("<tool_result")[1:]:
        tag, _, body = block.partition(">")
        named = dict(_ATTRIBUTE.findall(tag))
        output = body.rsplit("</tool_result>", 1)[0].strip("\n")
        failed = named.get("status") == "error"
        results.append(Result(named.get("id", ""), named.get("name", ""), output, failed))
    return results


def failed_ids(row: Json) -> list[str]:
    listed = as_list(as_dict(row.get("extra_metadata")).get("openhuman_tool_failures"))
    return [call_id for call_id in listed if as_text(call_id)]


def text_of(row: Json) -> str:
    return texts_of(row.get("content")) or texts_of(row.get("parts"))


def split_prompt(text: str, bubbles: Callable[[], Iterable[str]]) -> tuple[str, str]:
    """Give the injected paragraphs, and what was typed after them."""
    typed = text
    while typed.startswith(_INJECTED):
        typed = typed.partition("\n\n")[2].lstrip("\n")
    injected = text[: len(text) - len(typed)]
    if "[" in injected:  # a note may hold blank lines, and a person may type what looks like one
        fitting = (
            bubble for bubble in bubbles() if f"\n\n{text.rstrip()}".endswith(f"\n\n{bubble}")
        )
        if bubble := max(fitting, key=len, default=""):
            return text.rstrip().removesuffix(bubble).strip(), bubble
    return injected.strip(), typed


def prompt_time(text: str) -> float | None:
    return as_time(match[1] + match[2]) if (match := _DATE.search(text, 0, 100_000)) else None


def _calls(calls: list[Json]) -> list[Call]:
    return [_call(as_text(call.get("id")), as_dict(call.get("function")) or call) for call in calls]


def _call(call_id: str, function: Json) -> Call:
    arguments = function.get("arguments")
    name = as_text(function.get("name")) or "tool"
    return Call(call_id, name, readable(embedded(arguments) or arguments))
