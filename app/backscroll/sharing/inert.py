"""Keeps text from a history from acting on whoever reads or renders it."""

import re

from backscroll.text import without_escapes

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but tab and newline
# These reorder what follows, so that a command reads as another.
_REVERSING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_SCRIPT_LINK = re.compile(
    r"(?i)((?:\][(:]|<|(?:href|src)=[\"']?)\s{0,20}<?(?:javascript|vbscript|data(?=:\w+/))):"
)


def printable(text: str) -> str:
    """Drop what would steer a terminal, and spell out what would reverse text."""
    return _in_order(_CONTROLS.sub("", without_escapes(re.sub(r"\r(?!\n)", "\n", text))))


def defused(text: str) -> str:
    """For text that is handed on as data, and that its receiver may well render."""
    return _SCRIPT_LINK.sub(r"\1[:]", _in_order(text))


def escaped_json(document: str) -> str:
    """The same value, in a file that no editor shows out of order."""
    return _REVERSING.sub(lambda match: f"\\u{ord(match[0]):04x}", document)


def _in_order(text: str) -> str:
    return _REVERSING.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)
