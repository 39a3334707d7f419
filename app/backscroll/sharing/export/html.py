"""Writes one HTML page that has no script, no link, and nothing to load."""

from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from string import Template
from typing import TYPE_CHECKING

import backscroll_resources as resources
from backscroll.sharing.export.outline import LONGEST_MARKDOWN, Block, Heading, Step
from backscroll_scanner.model import Kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_DIFF_CLASSES = {"+": "added", "-": "removed"}


def transcript(heading: Heading, steps: Iterable[Step]) -> Iterator[str]:
    def body() -> Iterator[str]:
        facts = (f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in heading.facts.items())
        yield f"<header><h1>{escape(heading.title)}</h1><dl>{''.join(facts)}</dl></header>\n"
        yield from map(_step, steps)

    return _page(heading.title, body())


def report(heading: Heading, markdown: str) -> Iterator[str]:
    return _page(heading.title, [_parser().render(markdown)])


def _page(title: str, body: Iterable[str]) -> Iterator[str]:
    head, _, tail = resources.text("export/page.html").partition("$body")
    yield Template(head).substitute(title=escape(title))
    yield from body
    yield tail


def _step(step: Step) -> str:
    notes = "".join(f' <span class="note">{note}</span>' for note in step.notes)
    images = "".join(f'<img alt="Attached image" src="{url}">' for url in step.images)
    content = _prose(step.prose) + "".join(map(_block, step.blocks)) + images
    classes = f"{step.kind}{' failed' * step.failed}"
    label = f"<b>{escape(step.name) or step.label}</b>{notes}"
    if step.kind in (Kind.USER, Kind.ASSISTANT, Kind.ERROR) or not content:
        return f'<section class="{classes}"><div class="label">{label}</div>{content}</section>\n'
    summary = f'<summary>{label} <span class="gist">{escape(step.gist)}</span></summary>'
    return f'<details class="{classes}"{" open" * step.failed}>{summary}{content}</details>\n'


def _prose(text: str) -> str:
    return _block(Block(text)) if len(text) > LONGEST_MARKDOWN else str(_parser().render(text))


def _block(block: Block) -> str:
    text = escape(block.text.rstrip(), quote=False)
    if block.language == "diff":
        text = "\n".join(
            f'<span class="{name}">{line}</span>' if (name := _DIFF_CLASSES.get(line[:1])) else line
            for line in text.split("\n")
        )
    caption = f'<p class="note">{block.caption}</p>' if block.caption else ""
    return f"{caption}<pre>{text}</pre>"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True})  # which has raw HTML off
    return parser.disable(["link", "image", "autolink", "reference"])
