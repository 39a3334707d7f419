"""Makes a thread's row from the two ends of its file, so that it is listed long before it is read.

The reader is not told: it is given a folder in which each file has lost its middle.
"""

import io
import math
from typing import BinaryIO

from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.model import Event, Kind, Place, State, Thread
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.run import read_entry
from backscroll_scanner.reader_kit.summary import UNTITLED, summarise
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.tree import Tree

# A longer one is tried where a shorter is too little: instructions before the first prompt, say.
_HEAD_LINES = (10, 40, 400)
_MOST_HEAD_BYTES = 512 << 10
_TAIL_BYTES = (8 << 10, 256 << 10)
_TAIL_LINES = 3
_LONGEST_LINE = limits.MIB
_SHORT_DOCUMENT_BYTES = 64 << 10  # it has no ends to cut, but costs no more than those do


def can_preview(entry: Entry) -> bool:
    is_short_document = entry.file.endswith(".json") and entry.size <= _SHORT_DOCUMENT_BYTES
    return is_short_document or entry.file.endswith(".jsonl")


def preview(tree: Tree, root: Root, entry: Entry) -> Thread | None:
    for lines in _HEAD_LINES:
        ends = _Ends(tree, root, lines)
        thread, prompts = _read(ends, entry)
        # A prompt from the tail would make a wrong title.
        is_titled = thread and thread.title != UNTITLED and all(map(ends.is_in_head, prompts[:1]))
        if is_titled or not ends.cuts:
            break
    return thread and replace(
        thread,
        complete=False,
        state=State.COMPLETED,
        cause=None,
        silent=False,
        ending_unknown=True,
        usage=(),
        tokens_unknown=True,
        events=0,
        skipped_lines=0,
        unread=(),
    )


def _read(root: Root, entry: Entry) -> tuple[Thread | None, list[Place]]:
    deliveries: list[tuple[list[Event], Cursor]] = []
    reader = READERS[root.origin.agent]
    read_entry(reader, root, entry, None, lambda delta, at: deliveries.append((delta.events, at)))
    events = (event for events, _ in deliveries for event in events)
    prompts = [event.place for event in events if event.kind is Kind.USER and event.place]
    return summarise(root, entry, deliveries[-1][1]), prompts


class _Ends(Root):
    def __init__(self, tree: Tree, whole: Root, head_lines: int) -> None:
        super().__init__(tree, whole.path, whole.origin, whole.env)
        self.cuts: dict[int, int] = {}  # where a file's head ends, if more follows; by its tag
        self._head_lines = head_lines

    def is_in_head(self, place: Place) -> bool:
        return place.offset < self.cuts.get(place.file, math.inf)

    def open(self, path: str) -> BinaryIO:
        with super().open(path) as stream:
            if not path.endswith(".jsonl"):
                return io.BytesIO(stream.read(_MOST_HEAD_BYTES))
            head = _first_lines(stream, self._head_lines)
            if stream.seek(0, io.SEEK_END) > len(head) + _TAIL_BYTES[0]:
                self.cuts[file_tag(path)] = len(head)
            return io.BytesIO(head + b"\n" + _last_lines(stream, len(head)))


def _first_lines(stream: BinaryIO, count: int) -> bytes:
    head = bytearray()
    for _ in range(count):
        if len(head) < _MOST_HEAD_BYTES:
            head += stream.readline(_LONGEST_LINE)
    return bytes(head)


def _last_lines(stream: BinaryIO, after: int) -> bytes:
    size = stream.seek(0, io.SEEK_END)
    for length in _TAIL_BYTES:
        stream.seek(start := max(after, size - length))
        lines = stream.read(length)
        if start == after:
            break
        lines = lines.partition(b"\n")[2]
        if lines.count(b"\n") >= _TAIL_LINES:
            break
    return lines
