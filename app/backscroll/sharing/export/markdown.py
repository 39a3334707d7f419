"""Writes a transcript as Markdown."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from backscroll.sharing.export.outline import LONGEST_MARKDOWN, Heading, Step
from backscroll.text import fenced
from backscroll_scanner.model import Kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})(.*)")
# A link may lead to the web, or to a path, which has no colon but before a line's number.
_SAFE_TARGET = r"(?i:https?://|mailto:)|[^\s:&\\)]{0,500}+(?::[\d:-]{1,20}+)?(?![^\s)])"
# A code span is matched so that it is passed over. The others start a tag, an image or a link.
_ACTIVE = re.compile(
    r"(?<![`\\])(`++)(?:[^`]++|(?!\1(?!`))`++){0,50}+\1|\\."
    rf"|(<(?=[A-Za-z/!?])|!(?=\[)|\](?=[(:])(?![(:] *+(?:{_SAFE_TARGET})))"
)
_MARKS = ("<", "![", "](", "]:", "```", "~~~")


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
            if block.caption:
                yield f"\n{block.caption}:\n"
            yield f"\n{fenced(block.text.rstrip(), block.language)}\n"


def _prose(prose: str) -> str:
    """Going by lines misjudges some fences and code spans. Such prose is quoted whole."""
    text = "".join(f"{line}\n" for line in _inert(prose))
    return text if _is_harmless(text) else f"{fenced(prose.rstrip(), 'text')}\n"


def _is_harmless(text: str) -> bool:
    if not any(mark in text for mark in _MARKS):
        return True
    if len(text) > LONGEST_MARKDOWN:
        return False
    found: dict[str, Any] = {}
    blocks = _parser().parse(f"{text}\n---", found)  # a fence that is left open swallows the rule
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    targets = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    targets += (reference["href"] for reference in found.get("references", {}).values())
    return (
        blocks[-1].type == "hr"
        and not any(token.type in ("html_block", "html_inline", "image") for token in tokens)
        and all(re.match(rf"{_SAFE_TARGET}|[^:]*$", target) for target in targets)
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Credulous(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return True  # as some renderers are

    return Credulous("commonmark").enable("table")


def _inert(prose: str) -> Iterator[str]:
    """Yield lines that keep their Markdown, but have no tag, image, script or open fence."""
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
    return "&lt;" if character == "<" else f"{character}\\"
