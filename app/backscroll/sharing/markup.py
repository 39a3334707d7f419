"""Puts untrusted text into Markdown as code, so that nothing in it can end the quotation."""

import re


def fenced(text: str, language: str = "") -> str:
    fence = _longer_than_any_in(text).ljust(3, "`")
    return f"{fence}{language}\n{text}\n{fence}"


def inline_code(text: str) -> str:
    text = " ".join(text.split())
    ticks = _longer_than_any_in(text)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def _longer_than_any_in(text: str) -> str:
    return "`" + max(re.findall("`+", text), key=len, default="")
