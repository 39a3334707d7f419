"""Tells what the person typed from what Claude Code put in their name."""

import re

from backscroll_scanner.reader_kit.values import (
    Json,
    WrongType,
    as_dict,
    as_dicts,
    as_text,
    readable,
    required,
)

INTERRUPTED = "[Request interrupted by user"

_INJECTED = (
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<command-name>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<user-prompt-submit-hook>",
    INTERRUPTED,
)
_WRAPPING = re.compile(
    r"</?(?:local-command-\w+|system-reminder|bash-std(?:out|err))>|</bash-input>|\x1b\[[\d;]*m"
)


def blocks_of(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise WrongType("the content of a message is missing or of the wrong type")
    return as_dicts(content)


def may_be_typed(record: Json) -> bool:
    origin = as_text(as_dict(record.get("origin")).get("kind"))
    return origin in ("", "human") and record.get("isMeta") is not True


def sort_texts(record: Json, blocks: list[Json]) -> tuple[str, list[str]]:
    """Give what was typed, with a custom command as its line, and each injected text."""
    typed, injected = [], []
    for text in (required(block, "text", str) for block in blocks if block.get("type") == "text"):
        if text.lstrip().startswith(_INJECTED) or not may_be_typed(record):
            injected.append(text)
        elif text.strip():
            typed.append(_command_line(text) if text.startswith("<command-message>") else text)
    return "\n".join(typed), injected


def as_shown(text: str) -> str:
    """Give injected text without its markup."""
    if text.startswith("<command-name>"):
        return _command_line(text)
    return _WRAPPING.sub("", text).replace("<bash-input>", "! ", 1).strip()


def attachment_text(record: Json, attachment: Json) -> str:
    """Older versions do not record what the model was shown."""
    if rendered := as_dicts(record.get("rendered")):
        return "\n".join(as_text(part.get("content")) for part in rendered)
    fields = (attachment.get(key) for key in ("content", "text", "prompt", "snippet"))
    return readable(next(filter(None, fields), None))


def _command_line(text: str) -> str:
    name, arguments = (
        text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
        for tag in ("command-name", "command-args")
    )
    return f"{name} {arguments}".strip() or text
