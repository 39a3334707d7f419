"""Gives back the events of which the index has only head and tail.

A text may be joined from several parts or records, and only its reader knows how. So the
thread is read again, with nothing clipped.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from backscroll_scanner.model import Event
from backscroll_scanner.reader_kit.clipping import unclipped
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.delta import Amendment, Delta, Extension
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.reader import Entry, Reader
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.run import read_entry

_START_CHARACTERS = 100  # no clipping takes these


def whole_events(reader: Reader, root: Root, entry: Entry, clipped: Sequence[Event]) -> list[Event]:
    places = {place for event in clipped for place in (event.place, event.result_place)}
    candidates: dict[int, Event] = {}

    def take(delta: Delta, _: Cursor) -> None:
        if delta.restart:
            candidates.clear()
        for position, event in enumerate(delta.events, delta.first):
            if event.place in places:
                candidates[position] = event
        for edit in delta.edits:
            if isinstance(edit, Amendment) and edit.position in candidates:
                candidates[edit.position] = edit.applied_to(candidates[edit.position])
            elif isinstance(edit, Extension) and edit.position in candidates:
                candidates[edit.position] = edit.applied_to(candidates[edit.position], unclipped)

    read_entry(reader, root, entry, None, take, clip_event=unclipped)
    alike: dict[Hashable, list[Event]] = defaultdict(list)
    for event in reversed(candidates.values()):
        alike[_identity(event)].append(event)
    try:
        return [replace(alike[_identity(each)].pop(), undone=each.undone) for each in clipped]
    except IndexError:
        raise Unreadable("it has changed since it was indexed") from None


def _identity(event: Event) -> Hashable:
    starts = (text[:_START_CHARACTERS] for text in (event.text, event.input, event.output))
    return event.kind, event.name, event.place, event.result_place, *starts
