"""Takes a message apart: its text and thoughts, its tokens, and who really wrote it."""

import re

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.tokens import by_kind_or_total, cache_within_input, counts
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_list, as_text

_INJECTED = (
    "<session_context>",
    "Here is the user's editor context as a JSON object",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:\n```",
    "System: Please continue.",
    "System: Potential loop detected.",
)
# Older versions have no `displayContent`.
_APPENDED = re.compile(r"\n?\n?(?:--- Content from referenced files ---|<hook_context>)")
_STEERING = re.compile(r"User steering update:\n<user_input>(.*?)</user_input>", re.DOTALL)


def parts_of(content: object) -> list[Json]:
    items = as_list(content) or [content]
    return as_dicts([{"text": item} if isinstance(item, str) else item for item in items])


def text_of(content: object) -> str:
    spoken = (part for part in parts_of(content) if not part.get("thought"))
    return "".join(as_text(part.get("text")) for part in spoken)


def thoughts_of(message: Json) -> list[str]:
    if thoughts := as_dicts(message.get("thoughts")):
        pairs = ((as_text(t.get("subject")), as_text(t.get("description"))) for t in thoughts)
        return [f"**{subject}** {body}" if subject else body for subject, body in pairs]
    parts = parts_of(message.get("content"))
    return [as_text(part.get("text")) for part in parts if part.get("thought")]


def tokens_of(message: Json) -> Tokens:
    names = ("input", "tool", "output", "thoughts", "cached", "total")
    input, tool, output, thoughts, cached, total = counts(message.get("tokens"), *names)
    return by_kind_or_total(cache_within_input(input + tool, output + thoughts, cached), total)


def typed_in(message: Json) -> str:
    sent = text_of(message.get("content"))
    return text_of(message.get("displayContent")) or _APPENDED.split(sent, maxsplit=1)[0]


def steering_in(sent: str) -> str:
    """Give what was typed during a turn, which travels with the next results."""
    return match[1].strip() if (match := _STEERING.match(sent)) else ""


def is_injected(sent: str) -> bool:
    return sent.lstrip().startswith(_INJECTED)


def is_snapshot(sent: str) -> bool:
    """A model writes it, and may think aloud first."""
    opens = sent.lstrip().startswith(("<state_snapshot>", "<scratchpad>", "```xml"))
    return opens and "<state_snapshot>" in sent
