"""Makes a thread's row from the two ends of its file, so that it is listed long before it is read.

The reader is not told: it is given a folder in which each file has lost its middle.
"""

import io
from typing import BinaryIO

from msgspec.structs import replace

from backscroll_scanner import limits
from backscroll_scanner.model import State, Thread
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.run import read_entry
from backscroll_scanner.reader_kit.summary import UNTITLED, summarise
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.tree import Tree

# The second is tried where the first is too little: instructions before the first prompt, say.
_HEAD_BYTES = (32 << 10, 512 << 10)
_TAIL_BYTES = (8 << 10, 256 << 10)
_TAIL_LINES = 3
_LONGEST_LINE = limits.MIB


def can_preview(entry: Entry) -> bool:
    return entry.file.endswith(".jsonl")


def preview(tree: Tree, root: Root, entry: Entry) -> Thread | None:
    for head_bytes in _HEAD_BYTES:
        thread = _row(_Ends(tree, root, head_bytes), entry)
        if (thread and thread.title != UNTITLED) or entry.size <= head_bytes:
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


def _row(root: Root, entry: Entry) -> Thread | None:
    cursors: list[Cursor] = []
    read_entry(READERS[root.origin.agent], root, entry, None, lambda _, at: cursors.append(at))
    return summarise(root, entry, cursors[-1])


class _Ends(Root):
    def __init__(self, tree: Tree, whole: Root, head_bytes: int) -> None:
        super().__init__(tree, whole.path, whole.origin, whole.env)
        self._head_bytes = head_bytes

    def open(self, path: str) -> BinaryIO:
        with super().open(path) as stream:
            head = stream.read(self._head_bytes) + stream.readline(_LONGEST_LINE)
            if not path.endswith(".jsonl"):
                return io.BytesIO(head)
            return io.BytesIO(head + b"\n" + _last_lines(stream, len(head)))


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
