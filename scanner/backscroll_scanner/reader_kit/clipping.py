"""Of an overlong text the index keeps head and tail."""

from collections.abc import Callable, Container

from msgspec.structs import replace

from backscroll_scanner.limits import TEXT_CHARACTERS
from backscroll_scanner.model import Event

_TEXTS = ("text", "input", "output", "steps")

Clip = Callable[..., Event]  # `clipped` or `unclipped`


def clipped(event: Event, new: Container[str] = (*_TEXTS, "changes")) -> Event:
    """Clip the fields that are `new`; the others may have been clipped already."""
    if len(event.text) + len(event.input) + len(event.output) + len(event.steps) > TEXT_CHARACTERS:
        for name in _TEXTS:
            if name in new and (short := clip(text := getattr(event, name))) is not text:
                event = replace(event, omitted=len(text) - TEXT_CHARACTERS, **{name: short})
    if event.changes and "changes" in new and _has_long_diff(event):
        changes = tuple(replace(change, diff=clip(change.diff)) for change in event.changes)
        event = replace(event, changes=changes)
    return event


def unclipped(event: Event, new: Container[str] = ()) -> Event:
    """Stands in for `clipped` where whole texts are wanted."""
    return event


def is_clipped(event: Event) -> bool:
    return bool(event.omitted) or _has_long_diff(event)


def clip(text: str, limit: int = TEXT_CHARACTERS) -> str:
    """Keep the start and the end, and say how much lay between."""
    head, omitted = limit // 2, len(text) - limit
    if omitted <= 0:
        return text
    return f"{text[:head]}\n[… {omitted:,} characters left out …]\n{text[head + omitted :]}"


def _has_long_diff(event: Event) -> bool:
    return any(len(each.diff) > TEXT_CHARACTERS for each in event.changes)
