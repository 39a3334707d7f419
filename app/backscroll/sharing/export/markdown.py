"""Writes a transcript as Markdown."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from backscroll.sharing.export.outline import LONGEST_MARKDOWN, Heading, Step
from backscroll.text import fenced
from backscroll_scanner.model import Kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Whole escape sequences, then any control character but tab and newline.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})(.*)")
# A code span is matched so that it is passed over. The others start a tag or an image.
_ACTIVE = re.compile(
    r"(?<![`\\])(`++)(?:[^`]++|(?!\1(?!`))`++){0,50}+\1|\\.|(<(?=[A-Za-z/!?])|!(?=\[))"
)


def printable(text: str) -> str:
    """Drop what would steer a terminal that the export is printed to."""
    return _UNPRINTABLE.sub("", re.sub(r"\r(?!\n)", "\n", text))


def transcript(heading: Heading, steps: Iterable[Step]) -> Iterator[str]:
    yield f"# {_inert_line(heading.title)}\n\n"
    yield "".join(f"- {name}: {_inert_line(value)}\n" for name, value in heading.facts.items())
    for step in steps:
        level = "##" if step.kind is Kind.USER else "###"
        label = f"{step.label}: {_inert_line(step.name)}" if step.name else step.label
        notes = f" ({'; '.join(step.notes)})" if step.notes else ""
        yield f"\n{level} {label}{notes}\n"
        if step.prose.strip():
            yield "\n" + _prose(step.prose)
        for block in step.blocks:
            yield f"\n{fenced(block.text.rstrip(), block.language)}\n"


def _prose(prose: str) -> str:
    """Going by lines misjudges some fences and code spans. Such prose is quoted whole."""
    text = "".join(f"{line}\n" for line in _inert(prose))
    return text if _is_harmless(text) else f"{fenced(prose.rstrip(), 'text')}\n"


def _is_harmless(text: str) -> bool:
    if not any(mark in text for mark in ("<", "![", "```", "~~~")):
        return True
    if len(text) > LONGEST_MARKDOWN:
        return False
    blocks = _parser().parse(f"{text}\n---")  # a fence that is left open swallows the rule
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return blocks[-1].type == "hr" and kinds.isdisjoint(("html_block", "html_inline", "image"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


def _inert(prose: str) -> Iterator[str]:
    """Yield lines that keep their Markdown, but have no tag, no image and no fence left open."""
    indent = opened = ""
    for line in prose.strip("\n").split("\n"):
        fence = _FENCE.fullmatch(line)
        if not opened:
            if fence:
                indent, opened = fence[1], fence[2]
            yield line if fence else _inert_line(line)
            continue
        if fence and fence[2].startswith(opened) and not fence[3].strip():
            opened = ""
        yield line
    if opened:
        yield indent + opened


def _inert_line(line: str) -> str:
    return _ACTIVE.sub(lambda match: _escaped(match[2]) if match[2] else match[0], line)


def _escaped(character: str) -> str:
    return "&lt;" if character == "<" else "!\\"
