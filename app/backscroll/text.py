"""Small helpers that shorten text, quote it in Markdown, and put numbers into words."""

import re
from datetime import datetime

from backscroll_scanner.reader_kit.clipping import clip as clip

_NAME_CHARACTERS = 64
# Colours and movements; titles and links; and the change of alphabet that `tput sgr0` sends.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")


def start_of(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def without_escapes(text: str) -> str:
    """Drop the sequences that steer a terminal."""
    return _ESCAPES.sub("", text)


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON and a command line can hold but UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def api_name(name: str) -> str:
    """Spell a tool's name in the characters that every provider accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_NAME_CHARACTERS] or "tool"


def fenced(text: str, language: str = "") -> str:
    """Quote untrusted text, so that nothing in it can end the quotation."""
    fence = _longer_than_any_in(text).ljust(3, "`")
    return f"{fence}{language}\n{text}\n{fence}"


def inline_code(text: str) -> str:
    text = " ".join(text.split())
    ticks = _longer_than_any_in(text)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def _longer_than_any_in(text: str) -> str:
    return "`" + max(re.findall("`+", text), key=len, default="")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def moment(seconds: float, layout: str = "%d %b %Y at %H:%M") -> str:
    try:
        return datetime.fromtimestamp(seconds).strftime(layout)
    except (OverflowError, OSError, ValueError):
        return "an unreadable date"


def span(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes = int(seconds // 60)
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
