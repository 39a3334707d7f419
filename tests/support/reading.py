"""Runs a reader on a folder without the index, as the scanner would."""

from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from backscroll_scanner.model import Event, Kind, Origin, Status, Thread
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.delta import Undo
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.run import read_entry
from backscroll_scanner.reader_kit.summary import summarise
from backscroll_scanner.sources.files import LocalFiles
from backscroll_scanner.sources.tree import Tree


@dataclass
class Reading:
    thread: Thread | None = None
    events: list[Event] = field(default_factory=list)
    problems: list = field(default_factory=list)
    cursor: bytes = field(default=b"", compare=False, repr=False)
    entry: object = field(default=None, compare=False, repr=False)

    def live(self, kind):
        return [event for event in self.events if event.kind is kind and not event.undone]

    def texts(self, kind):
        return [event.text for event in self.live(kind)]


class Follower:
    """Each `scan` goes on from the last, and gives the readings by thread id."""

    def __init__(self, reader, folder, env=None):
        self.reader = reader
        self.tree = Tree(LocalFiles())
        origin = Origin(None, reader.agent, str(folder))
        self.root = Root(self.tree, str(folder), origin, env or {})
        self.reread = []  # the names of the entries that the last scan read
        self._readings = {}

    def scan(self):
        self.tree.forget_all()
        self.reread = []
        try:
            entries = list(self.reader.survey(self.root))
            self._readings = {entry.name: self._read(entry) for entry in entries}
        finally:
            self.root.release()
        return {each.thread.id: each for each in self._readings.values() if each.thread}

    def _read(self, entry):
        before = self._readings.get(entry.name, Reading())
        if before.entry == entry:
            return before
        self.reread.append(entry.name)
        reading = Reading(events=list(before.events), entry=entry)

        def deliver(delta, cursor):
            _apply(_stored(delta), reading.events)
            reading.cursor = msgspec.msgpack.encode(cursor)
            reading.problems = list(cursor.problems)
            thread = summarise(self.root, entry, cursor)
            reading.thread = thread and _counted(_stored(thread), reading)

        cursor = msgspec.msgpack.decode(before.cursor, type=Cursor) if before.cursor else None
        read_entry(self.reader, self.root, entry, cursor, deliver)
        return reading


def read_all(reader, folder, env=None):
    return Follower(reader, folder, env).scan()


def _stored(value):
    """A field of the wrong type fails here, as it would in the index."""
    return msgspec.msgpack.decode(msgspec.msgpack.encode(value), type=type(value))


def _apply(delta, events):
    if delta.restart:
        events.clear()
    assert delta.first == len(events)
    for edit in delta.edits:
        if not isinstance(edit, Undo):
            events[edit.position] = edit.applied_to(events[edit.position])
        else:
            span = slice(edit.start, edit.stop)
            events[span] = [replace(event, undone=edit.undone) for event in events[span]]
    events += delta.events


def _counted(thread, reading):
    calls = reading.live(Kind.TOOL)
    return replace(
        thread,
        prompts=len(reading.live(Kind.USER)),
        tool_calls=len(calls),
        failed_tool_calls=sum(call.status is Status.FAILED for call in calls),
    )
