"""Keeps text within bounds, and fit to be stored and sent."""

import re

_NAME_CHARACTERS = 64


def clip(text: str, limit: int) -> str:
    """Keep the start and the end, and say how much lay between."""
    if len(text) <= limit:
        return text
    head = limit // 2
    left_out = len(text) - limit
    return f"{text[:head]}\n[… {left_out:,} characters left out …]\n{text[head + left_out :]}"


def start_of(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON and a command line can hold but UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def api_name(name: str) -> str:
    """Spell a tool's name in the characters that every provider accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_NAME_CHARACTERS] or "tool"
