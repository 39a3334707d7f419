"""A worker's jobs: reading a thread into batches, and fetching what the index does not hold."""

import base64
import io
import logging
from collections.abc import Callable
from typing import cast

import msgspec
from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.index import chunks
from backscroll_scanner.index.batch import Batch
from backscroll_scanner.model import Event, Problem, Thread
from backscroll_scanner.outline import marks_of
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.delta import Amendment, Delta
from backscroll_scanner.reader_kit.errors import Busy, Unreadable
from backscroll_scanner.reader_kit.images import encoded_images
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.run import read_entry
from backscroll_scanner.reader_kit.summary import summarise
from backscroll_scanner.reader_kit.values import parse
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.scan.messages import (
    Failed,
    Fetch,
    Fetched,
    Preview,
    Previewed,
    Progressed,
    Read,
    Reply,
)
from backscroll_scanner.scan.preview import preview
from backscroll_scanner.scan.repositories import Repositories
from backscroll_scanner.scan.survey import Roots
from backscroll_scanner.scan.turns import Turns
from backscroll_scanner.scan.whole import whole_events
from backscroll_scanner.sources.files import Unreachable
from backscroll_scanner.sources.source import Access, Location
from backscroll_scanner.sources.tree import cause_of

log = logging.getLogger(__name__)

_OUTPUT_GLIMPSE = 200


class Jobs:
    def __init__(self, roots: Roots, reply: Callable[[Reply], None], *, tool_output: bool) -> None:
        self._roots = roots
        self._reply = reply
        self._tool_output = tool_output
        self._repositories = Repositories()
        self._turns = Turns(enabled=roots.source.is_local)

    def read(self, request: Read) -> None:
        root = self._roots[request.location]

        def deliver(delta: Delta, cursor: Cursor) -> None:
            if not self._tool_output:
                _leave_out_output(delta)
            thread = summarise(root, request.entry, cursor)
            thread = thread and self._placed(thread, cursor)
            batch = Batch(
                delta.restart,
                delta.edits,
                chunks.pack(delta.events, delta.first),
                marks_of(delta.events),
                msgspec.msgpack.encode(cursor),
                thread,
                _problems(root, request.entry, cursor, empty=delta.final and not thread),
                delta.bytes_read,
                delta.final,
                delta.unchecked,
            )
            self._turns.give_up()
            self._reply(Progressed(request.job, batch))
            if not delta.final:
                self._turns.take()

        try:
            reader, cursor = READERS[root.origin.agent], _decoded(request.cursor)
            with self._turns:
                read_entry(reader, root, request.entry, cursor, deliver, request.check_bytes)
        except Exception as error:  # it costs this thread, and no other
            self._fail(request.job, request.entry.file, error)

    def preview(self, request: Preview) -> None:
        with self._turns:
            threads = [self._previewed(*each) for each in request.entries]
        self._reply(Previewed(request.number, threads))

    def fetch(self, request: Fetch) -> None:
        try:
            self._reply(Fetched(self._fetched(request)))
        except Exception as error:
            self._fail(0, request.entry.file, error)

    def rest(self) -> None:
        self._roots.release()
        self._repositories.forget()

    def _previewed(self, location: Location, entry: Entry) -> Thread | None:
        try:
            thread = preview(self._roots.tree, self._roots[location], entry)
        except Unreachable:
            raise
        except Exception:  # reading it whole will say why, if it fails too
            return None
        return thread and self._placed(thread, Cursor())

    def _fetched(self, request: Fetch) -> bytes:
        root, place = self._roots[request.location], request.place
        if request.what == "range":
            raw = cast(io.RawIOBase, self._roots.tree.files.open(request.path))
            with io.BufferedReader(raw) as original:
                stream = READERS[root.origin.agent].to_keep(request.path, original)
                stream.seek(place.offset)
                return stream.read(place.length)
        try:
            reader = READERS[root.origin.agent]
            if request.what == "whole":
                wholes = whole_events(reader, root, request.entry, request.events)
                return msgspec.msgpack.encode(wholes)
            record = reader.record(root, request.entry, place)
        finally:
            root.release()
        if request.what == "image":
            images = list(encoded_images(parse(record)))
            if request.number >= len(images):
                raise Unreadable("the image is no longer in the history")
            return base64.b64decode(images[request.number])
        return record

    def _fail(self, job: int, file: str, error: Exception) -> None:
        if isinstance(error, Unreachable):
            raise error
        if isinstance(error, Unreadable):
            problem = Problem(error.file or file, str(error))
        elif isinstance(error, OSError):
            self._roots.tree.files.check()
            problem = Problem(error.filename or file, cause_of(error))
        elif isinstance(error, MemoryError):
            problem = Problem(file, "there is not enough memory to read it")
        else:
            log.error("Reading %s failed", file, exc_info=error)
            problem = Problem(file, f"unexpected content ({type(error).__name__}: {error})")
        # Mending a file's permissions changes neither its size nor its time.
        self._reply(Failed(job, problem, transient=isinstance(error, Busy | OSError)))

    def _placed(self, thread: Thread, cursor: Cursor) -> Thread:
        thread = self._repositories.place(thread, cursor.checkouts)
        return replace(thread, kept=self._roots.source.access is Access.KEPT)


def _problems(root: Root, entry: Entry, cursor: Cursor, *, empty: bool) -> list[Problem]:
    if empty and entry.size and not (cursor.problems or cursor.facts.hidden):
        return [Problem(entry.file, _why_empty(root, entry.file))]
    # A file may have been archived or compressed since its problem was met.
    now = {file_tag(file.path): file.path for file in entry.files}
    return [replace(each, file=now.get(file_tag(each.file), each.file)) for each in cursor.problems]


def _why_empty(root: Root, file: str) -> str:
    with root.open(file) as stream:
        head = stream.read(limits.MIB)
    if b"\n" in head or head.endswith(b"}"):
        return "no thread was found in it"
    return "its lines end in carriage returns" if b"\r" in head else "it has no complete line"


def _decoded(cursor: bytes | None) -> Cursor | None:
    try:
        return msgspec.msgpack.decode(cursor, type=Cursor) if cursor else None
    except msgspec.DecodeError:
        return None


def _leave_out_output(delta: Delta) -> None:
    delta.events = [_glimpsed(event) for event in delta.events]
    delta.edits = [
        replace(edit, values=_glimpsed(edit.values), names=(*edit.names, "omitted"))
        if isinstance(edit, Amendment) and "output" in edit.names
        else edit
        for edit in delta.edits
    ]


def _glimpsed(event: Event) -> Event:
    if (omitted := len(event.output) - 2 * _OUTPUT_GLIMPSE) <= 0:
        return event
    head, tail = event.output[:_OUTPUT_GLIMPSE], event.output[-_OUTPUT_GLIMPSE:]
    output = f"{head}\n[… not indexed …]\n{tail}"
    return replace(event, output=output, omitted=event.omitted + omitted)
