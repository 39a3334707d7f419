"""Tells what the person typed from what Claude Code put in their name."""

import re
from typing import NamedTuple

from backscroll_scanner.reader_kit.values import (
    Json,
    WrongType,
    as_dict,
    as_dicts,
    as_text,
    required,
)

INTERRUPTED = "[Request interrupted by user"
HOOK_REFUSAL = "Operation stopped by hook"
REPORTS = ("<task-notification>", "<agent-notification>", "<bash-notification>")
COMMAND_OUTPUT = "<local-command-std"
OLD_SUMMARY = "This session is being continued from a previous conversation that ran out"
FROM_AGENTS = (
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<channel ",
    "<scheduled-task",
    "Another Claude session sent a message:\n",
)

# Nothing of a text that begins so was typed as a prompt.
_INJECTED = (
    *FROM_AGENTS,
    INTERRUPTED,
    HOOK_REFUSAL,
    *REPORTS,
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<command-name>",
    "<user-memory-input>",
    "<tick>",
    "Stop hook feedback:",
    "Caveat: The messages below were generated",
    "Unknown slash command: ",
    "Unknown skill: ",
)
# These stand before or after what was typed.
_NOTE_TAGS = (
    r"system[-_]reminder|system[-_]instruction|ide_[a-z_]+|[a-z-]+-hook|fork-boilerplate"
    r"|browser_instruction"
)
_NOTE = re.compile(rf"\s*<({_NOTE_TAGS})>")
_NOTE_END = re.compile(rf"</({_NOTE_TAGS})>\Z")
_MARKUP = re.compile(
    rf"</?(?:{_NOTE_TAGS}|local-command-\w+|bash-std(?:out|err)|user-memory-input|total_tokens"
    r"|(?:teammate|agent|cross-session)-message|channel|scheduled-task)(?: [^<>\n]{0,400})?>"
    r"|</bash-input>|\x1b\[[\d;]*m"
)
_PASTED = re.compile(r"</?pasted_content(?: [^<>\n]{0,80})?>\n?")
_TITLE_PREAMBLE = re.compile(r"\A(?:/goal |Your directive: |(?:\[Image #\d+\]\s*)+)")
# The built-in commands whose argument is a prompt, unless it is one of these words.
_PROMPTING_COMMANDS = ("/goal ", "/plan ")
_SUBCOMMANDS = ("clear", "stop", "off", "reset", "none", "cancel", "open")

_PLAN = "Implement the following plan:"
_PLAN_FOOTER = "If you need specific details from before exiting plan mode"
_PLAN_SOURCE = re.compile(r"full transcript at: .*[/\\]([\w-]+)\.jsonl")
_PLAN_FEEDBACK = "User feedback on this plan:"


class Plan(NamedTuple):
    text: str
    source: str  # the id of the thread that made it, if that is named
    feedback: str  # typed on accepting it


def blocks_of(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise WrongType("the content of a message is missing or of the wrong type")
    return as_dicts(content)


def has_image(blocks: list[Json]) -> bool:
    return any(block.get("type") == "image" for block in blocks)


def may_be_typed(record: Json) -> bool:
    origin = as_text(as_dict(record.get("origin")).get("kind"))
    is_generated = record.get("isMeta") is True or record.get("promptSource") == "system"
    return origin in ("", "human") and not is_generated


def sort_texts(record: Json, blocks: list[Json]) -> tuple[str, list[str]]:
    """Give what was typed, with a command as its line, and each injected text."""
    typed, injected = [], []
    for block in blocks:
        if block.get("type") != "text":
            continue
        text, notes = _without_notes(required(block, "text", str))
        injected += notes
        if not text.strip():
            continue
        if may_be_typed(record) and (words := _typed_in(text)):
            typed.append(words)
        else:
            injected.append(text.lstrip())
    return "\n".join(typed), injected


def handed_over_plan(record: Json, text: str) -> Plan | None:
    """Accepting a plan with a clean context makes it the first message of a new thread."""
    content = as_text(record.get("planContent"))
    if not content and not (text.startswith(_PLAN) and _PLAN_FOOTER in text):
        return None
    body, _, footer = text.removeprefix(_PLAN).partition(_PLAN_FOOTER)
    source = _PLAN_SOURCE.search(footer[:2000])
    feedback = (footer or body).partition(_PLAN_FEEDBACK)[2]
    return Plan((content or body).strip(), source[1] if source else "", feedback.strip())


def as_title(text: str) -> str:
    return _TITLE_PREAMBLE.sub("", text) or text


def as_shown(text: str) -> str:
    """Give injected text without its markup."""
    if text.startswith(("<command-name>", "<command-message>")):
        return _command_line(text)
    return _MARKUP.sub("", text).replace("<bash-input>", "! ", 1).strip()


def tagged(text: str, tag: str) -> str:
    """Give the content of the first such element."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _typed_in(text: str) -> str:
    start = text.lstrip()
    if start.startswith("<command-message>"):
        return _command_line(text)
    if start.startswith("<command-name>"):
        line = _command_line(text)
        is_prompt = line.startswith(_PROMPTING_COMMANDS)
        return line if is_prompt and line.partition(" ")[2] not in _SUBCOMMANDS else ""
    if start.startswith(_INJECTED):
        return ""
    return _PASTED.sub("", text).strip() if "<pasted_content" in text else text


def _without_notes(text: str) -> tuple[str, list[str]]:
    """Split off what an editor, a hook or Claude Code itself put around a text."""
    notes, start, end = [], 0, len(text.rstrip())
    while note := _NOTE.match(text, start):
        closing = text.find(f"</{note[1]}>", start)
        stop = end if closing < 0 else closing + len(note[1]) + 3
        notes.append(text[note.end() : end if closing < 0 else closing].strip())
        start = stop
    while note := _NOTE_END.search(text, max(start, end - 60), end):
        if (opening := text.rfind(f"<{note[1]}>", start, end)) < 0:
            break
        notes.append(text[opening + len(note[1]) + 2 : note.start()].strip())
        end = opening
        while end > start and text[end - 1].isspace():
            end -= 1
    return (text[start:end].strip() if notes else text), notes


def _command_line(text: str) -> str:
    return f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}".strip() or text
