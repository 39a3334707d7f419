"""Tells what a person typed from what was injected."""

import re
import zlib

from msgspec import Struct

from backscroll_scanner.model import Image
from backscroll_scanner.reader_kit.values import as_dicts, as_text

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:[a-z]+(?:[_ ][a-z]+)+|skill|INSTRUCTIONS)>)"
)
_INJECTED_BY_OLD_VERSIONS = ("<user_instructions>", "<environment_context>", "# AGENTS.md instr")
_IMAGE_TAG = re.compile(r"</?image\b[^\n]*>")
_REQUEST_HEADING = "## My request for Codex:"
_FOLDER = re.compile(r"<cwd>([^\n]{1,4096}?)</cwd>")
_DIRECTIVE = re.compile(r"^::git-[a-z-]+\{.*\}[ \t]*$\n?", re.MULTILINE)
_SUMMARY_PREFACE = "Another language model started to solve this problem"


class Twin(Struct, frozen=True, array_like=True, gc=False):
    """A prompt is written as an event and as an item, in either order. This is the first."""

    digest: int
    position: int | None = None  # if the event came first
    images: tuple[Image, ...] = ()


def digest_of(text: str) -> int:
    return zlib.crc32(text.strip()[:4096].encode())


def text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    texts = (as_text(part.get("text")) for part in as_dicts(content))
    return "\n".join(text for text in texts if text and not _IMAGE_TAG.fullmatch(text))


def looks_injected(text: str) -> bool:
    return _INJECTED.match(text) is not None


def is_old_injection(text: str) -> bool:
    """For generations without prompt events, where only the tag can tell."""
    return text.lstrip().startswith(_INJECTED_BY_OLD_VERSIONS)


def folder_in(environment: str) -> str | None:
    match = _FOLDER.search(environment) if "<environment_context>" in environment else None
    return match[1] if match else None


def split_editor_context(prompt: str) -> tuple[str, str]:
    context, heading, typed = prompt.rpartition(_REQUEST_HEADING)
    if heading and context[-1:] in ("", "\n"):
        return context.strip(), typed.strip()
    return "", prompt


def without_directives(reply: str) -> str:
    """Codex hides these lines from the user, and acts on them."""
    return _DIRECTIVE.sub("", reply).rstrip() if "::git-" in reply else reply


def summary_in(compaction: str) -> str:
    if compaction.startswith(_SUMMARY_PREFACE):
        return compaction.partition("\n")[2].strip() or compaction
    return compaction
