"""Of an overlong text the index keeps head and tail."""

from collections.abc import Container

from msgspec.structs import replace

from backscroll_scanner.limits import TEXT_CHARACTERS
from backscroll_scanner.model import Event

_TEXTS = ("text", "input", "output", "steps")


def clipped(event: Event, new: Container[str] = (*_TEXTS, "changes")) -> Event:
    """Clip the fields that are `new`; the others may have been clipped already."""
    if len(event.text) + len(event.input) + len(event.output) + len(event.steps) > TEXT_CHARACTERS:
        for name in _TEXTS:
            if name in new and (short := clip(text := getattr(event, name))) is not text:
                event = replace(event, omitted=len(text) - TEXT_CHARACTERS, **{name: short})
    if event.changes and "changes" in new:
        changes = tuple(replace(change, diff=clip(change.diff)) for change in event.changes)
        event = replace(event, changes=changes)
    return event


def clip(text: str) -> str:
    half, omitted = TEXT_CHARACTERS // 2, len(text) - TEXT_CHARACTERS
    if omitted <= 0:
        return text
    return f"{text[:half]}\n[… {omitted:,} characters left out …]\n{text[-half:]}"
