"""Which of an event's text is searched."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from backscroll_scanner.index.folding import fold
from backscroll_scanner.model import Divider, Event, Kind


class Part(StrEnum):
    """A place that a search can be kept to."""

    PROMPT = "prompt"
    REPLY = "reply"
    TOOL = "tool"
    CHANGED_FILE = "file"


def texts_of(event: Event, parts: frozenset[Part] = frozenset()) -> Iterator[str]:
    """Yield the event's texts within `parts`, or without any all that the transcript shows."""
    if event.kind is Kind.TOOL:
        if not parts or Part.TOOL in parts:
            yield from (event.input, event.output, event.name, event.text, event.steps)
            for change in event.changes:
                yield from (change.path, change.diff)
        elif Part.CHANGED_FILE in parts and not event.undone:
            yield from event.changed_files
    elif parts:
        if _PARTS.get(event.kind) in parts:
            yield event.text
    # Other dividers name branches that the thread has left.
    elif event.kind is not Kind.CONTEXT and event.divider in (None, Divider.COMPACTION):
        yield event.text
        if failure := event.failure:
            if not failure.memory_is_present_state:
                yield failure.memory[:_MEMORY_BYTES].decode(errors="replace")
            for call in failure.tool_log:
                yield from texts_of(call)


def words_of(events: Sequence[Event]) -> tuple[str, str]:
    """Give the word index what was said, and the start of each call."""
    said = "\n".join(event.text for event in events if event.kind in _PARTS)
    ran = "\n".join(event.input[:_CALL_CHARACTERS] for event in events if event.input)
    return fold(said), fold(ran)


_CALL_CHARACTERS = 120
_PARTS = {Kind.USER: Part.PROMPT, Kind.ASSISTANT: Part.REPLY}
_MEMORY_BYTES = 1 << 20
