"""One batch of changes to a thread's events."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner.model import Event, FileChange, Kind
from backscroll_scanner.reader_kit.clipping import Clip, clipped


class Amendment(Struct, frozen=True, tag=True):
    """Sets the named fields of the event at a position."""

    position: int
    names: tuple[str, ...]
    values: Event  # only a typed carrier

    @classmethod
    def of(cls, position: int, fields: Mapping[str, Any], clip: Clip = clipped) -> Self:
        values = clip(replace(Event(Kind.TOOL), **fields))
        return cls(position, (*fields, "omitted") if values.omitted else tuple(fields), values)

    def applied_to(self, event: Event) -> Event:
        return replace(event, **{name: getattr(self.values, name) for name in self.names})


class Extension(Struct, frozen=True, tag=True):
    """Adds to the output, steps and changes of the call at a position."""

    position: int
    output: str
    steps: str
    changes: tuple[FileChange, ...]

    def applied_to(self, event: Event, clip: Clip = clipped) -> Event:
        longer = replace(
            event,
            output="\n\n".join(filter(None, (event.output, self.output))),
            steps="\n\n".join(filter(None, (event.steps, self.steps))),
            changes=event.changes + self.changes,
        )
        return clip(longer, [name for name in ("output", "steps") if getattr(self, name)])


class Undo(Struct, frozen=True, tag=True):
    start: int
    stop: int
    undone: bool = True


Edit = Amendment | Extension | Undo


class Delta(Struct):
    restart: bool = False  # all earlier events go
    first: int = 0  # the position of the first new event
    events: list[Event] = []
    edits: list[Edit] = []  # to events before `first`
    bytes_read: int = 0
    unchecked: bool = False  # an edit in the middle of what was read before would have been missed
    final: bool = False  # the history was read to its end
