"""Of an overlong text the index keeps head and tail."""

from msgspec.structs import replace

from backscroll_scanner.limits import TEXT_CHARACTERS
from backscroll_scanner.model import Event

_MARKER_ROOM = 64  # so that a clipped text is not clipped again


def clipped(event: Event) -> Event:
    if len(event.text) + len(event.input) + len(event.output) > TEXT_CHARACTERS:
        for name in ("text", "input", "output"):
            if (short := clip(text := getattr(event, name))) is not text:
                event = replace(event, omitted=len(text) - TEXT_CHARACTERS, **{name: short})
    if event.changes and any(len(change.diff) > TEXT_CHARACTERS for change in event.changes):
        changes = tuple(replace(change, diff=clip(change.diff)) for change in event.changes)
        event = replace(event, changes=changes)
    return event


def clip(text: str) -> str:
    half, omitted = TEXT_CHARACTERS // 2, len(text) - TEXT_CHARACTERS
    if omitted <= _MARKER_ROOM:
        return text
    return f"{text[:half]}\n[… {omitted:,} characters left out …]\n{text[-half:]}"
