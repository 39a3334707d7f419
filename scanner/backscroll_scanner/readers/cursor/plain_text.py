"""Gives the older transcripts, which are plain text, as the records of the newer ones."""

import re
from collections.abc import Iterator

from backscroll_scanner.reader_kit.values import Json, embedded

# Nothing is escaped, so a heading counts only where Cursor would have put one.
_SECTION = re.compile(r"(?:\A|\n *\n)(assistant|user): *\n|(user): *\n(?=<user_query>)")
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  ([\w-]+): ?", re.MULTILINE)
# These tools take many lines, of which some may look like arguments.
_ARGUMENTS = {
    "Write": ("path", "contents"),
    "StrReplace": ("path", "old_string", "new_string", "replace_all"),
    "Shell": ("command", "description", "working_directory", "block_until_ms", "is_background"),
    "Task": ("description", "prompt", "model", "subagent_type", "readonly"),
}
# A reply follows reasoning on the next line, whereas paragraphs have a blank line between them.
_REPLY_BEGINS = re.compile(r"(?<=[.!?…])\n(?=[^\W\d_a-z]|#+ |\*\*)")
_REMARK_BEGINS = re.compile(rf"{_REPLY_BEGINS.pattern}(?=[^\n]*\s*\Z)")  # one line, before a call


def records_in(text: str) -> Iterator[Json]:
    _, *parts = _SECTION.split(text.replace("\r\n", "\n"))
    for role, joined_role, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        content = _blocks(body) if role == "assistant" else body
        yield {"role": role or joined_role, "message": {"content": content}}


def _blocks(section: str) -> list[Json]:
    reply, *parts = _MARKER.split(section)
    blocks: list[Json] = [{"type": "text", "text": reply}]
    waiting: list[Json] = []
    for marker, body in zip(parts[::2], parts[1::2], strict=True):
        heading, _, rest = body.partition("\n")
        name = heading.strip()
        if marker == "Thinking":
            begins = _REMARK_BEGINS if "Tool call" in parts[::2] else _REPLY_BEGINS
            thought, *said = begins.split(body, maxsplit=1)
            blocks.append({"type": "thinking", "thinking": thought.strip()})
            blocks += ({"type": "text", "text": text} for text in said)
        elif marker == "Tool call":
            blocks.append({"type": "tool_use", "name": name, "input": _arguments(name, rest)})
            waiting.append(blocks[-1])
        elif waiting:
            waiting.pop(0)["output"] = rest.strip()
    return blocks


def _arguments(tool: str, text: str) -> Json:
    starts: dict[str, re.Match[str]] = {}
    for match in _ARGUMENT.finditer(text):
        if match[1] in _ARGUMENTS.get(tool, match.groups()):
            starts.setdefault(match[1], match)
    ends = [*(match.start() for match in starts.values()), len(text)][1:]
    found = zip(starts.items(), ends, strict=True)
    named: Json = {key: text[match.end() : end].rstrip("\n") for (key, match), end in found}
    if "todos" in named:
        named |= embedded(f'{{"todos": {named["todos"]}}}')
    return named
