"""Tells what a person typed from what was injected or wrapped around it."""

import html
import re
import zlib

from msgspec import Struct

from backscroll_scanner.reader_kit.plans import plan_heading
from backscroll_scanner.reader_kit.values import BadJson, as_dicts, as_text, parse
from backscroll_scanner.readers.codex.reviews import APPROVAL_PREAMBLE, approval_request

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|Side conversation boundary\."
    r"|<(?:[a-z]+(?:[_ ][a-z]+)+|skill|INSTRUCTIONS)(?: \w+=\"[^\"\n]*\")*>)"
)
_INJECTED_BY_OLD_VERSIONS = ("<user_instructions>", "<environment_context>", "# AGENTS.md instr")
_IMAGE_TAG = re.compile(r"</?image\b[^\n]*>")
_FOLDER = re.compile(r"<cwd>([^\n]{1,4096}?)</cwd>")
_SUMMARY_PREFACE = "Another language model started to solve this problem"

_REQUEST_HEADING = re.compile(r"## My request(?: for Codex)?:")
_ATTACHMENT = re.compile(r'^## (?:"(.*)"|(.+?)): \S|^Comment:\n(.+)', re.MULTILINE)
_HANDED_OVER_PLAN = re.compile(
    r"(?:PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below .*)\n"
)
_MENTION = re.compile(r"\[([$@][^\]\n]+)\]\([^)\n]+\)")  # of a skill or a plugin
_AUTOMATION = re.compile(r"Automation: (.+)\nAutomation ID: ")
# A person can paste any tag, so only these count, and only around the whole of a prompt.
_ENVELOPE = re.compile(
    r"\s*<(codex_delegation|realtime_delegation|heartbeat|send_user_message_question_reply"
    r"|hook_prompt|subagent_notification|task-notification)\b[^>]*>(.*)</\1>\s*",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos);")
_GOAL_TAGS = ("<goal_context>", '<codex_internal_context source="goal"')


class Prompt(Struct, gc=False):
    """A prompt event, taken apart."""

    typed: str | None = None  # None if a program or another agent sent it
    context: str = ""
    title: str = ""
    sender: str = ""  # the id of the thread that sent it


def prompt_in(text: str) -> Prompt:
    if text.startswith(APPROVAL_PREAMBLE):
        title, request = approval_request(text)
        return Prompt(None, request, title)
    context, request = _split_editor_context(text)
    if envelope := _ENVELOPE.fullmatch(request):
        return _enveloped(envelope[1], envelope[2], text)
    if preface := _HANDED_OVER_PLAN.match(request):
        return Prompt(None, text, plan_heading(request[preface.end() :]))
    if automation := _AUTOMATION.match(request):
        return Prompt(None, text, automation[1])
    if context and not request:  # all that the person gave is attached
        request = "\n".join("".join(names) for names in _ATTACHMENT.findall(context))
    return Prompt(request, context, _MENTION.sub(r"\1", request[:2000]))


def looks_injected(text: str) -> bool:
    """Judge a model's item. What is injected gets no prompt event, so its item stands for it."""
    if not _INJECTED.match(text) or _REQUEST_HEADING.search(text):
        return False
    envelope = _ENVELOPE.fullmatch(text)
    return envelope is None or envelope[1] in ("hook_prompt", "subagent_notification")


def is_old_injection(text: str) -> bool:
    """For generations without prompt events, where only the tag can tell."""
    return text.lstrip().startswith(_INJECTED_BY_OLD_VERSIONS)


def goal_in(injected: str) -> str:
    if not injected.startswith(_GOAL_TAGS):
        return ""
    return _element("objective", injected) or _element("untrusted_objective", injected)


def folder_in(environment: str) -> str | None:
    match = _FOLDER.search(environment) if "<environment_context>" in environment else None
    return match[1] if match else None


def summary_in(compaction: str) -> str:
    if compaction.startswith(_SUMMARY_PREFACE):
        return compaction.partition("\n")[2].strip() or compaction
    return compaction


def digest_of(text: str) -> int:
    return zlib.crc32(text.strip()[:4096].encode())


def text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    texts = (as_text(part.get("text")) for part in as_dicts(content))
    return "\n".join(text for text in texts if text and not _IMAGE_TAG.fullmatch(text))


def has_image(content: object) -> bool:
    """Look at the parts alone, which is much quicker than searching a whole record."""
    return isinstance(content, list) and any("text" not in part for part in as_dicts(content))


def _split_editor_context(prompt: str) -> tuple[str, str]:
    for heading in reversed(list(_REQUEST_HEADING.finditer(prompt))):
        context = prompt[: heading.start()]
        if context[-1:] in ("", "\n"):
            return context.strip(), prompt[heading.end() :].strip()
    return "", prompt


def _enveloped(tag: str, body: str, whole: str) -> Prompt:
    if tag == "codex_delegation" and (task := _element("input", body)):
        return Prompt(None, task, task, _element("source_thread_id", body))
    if tag == "realtime_delegation" and (spoken := _element("input", body)):
        return Prompt(spoken, _element("transcript_delta", body))
    if tag == "send_user_message_question_reply":
        return Prompt(_answers(body))
    return Prompt(None, whole, _element("instructions", body))


def _answers(body: str) -> str:
    try:
        value = parse(body)
    except BadJson:
        return body.strip()
    replies = as_dicts(value if isinstance(value, list) else [value])
    return "\n\n".join(as_text(reply.get("answer")) for reply in replies)


def _element(name: str, text: str) -> str:
    inner, closing, _ = text.partition(f"<{name}>")[2].rpartition(f"</{name}>")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), inner.strip()) if closing else ""
