"""Runs a reader over one thread."""

import math
from collections.abc import Callable

from backscroll_scanner.reader_kit.clipping import Clip, clipped
from backscroll_scanner.reader_kit.cursor import Cursor
from backscroll_scanner.reader_kit.delta import Delta
from backscroll_scanner.reader_kit.errors import Busy, Rewritten
from backscroll_scanner.reader_kit.reader import Entry, Reader
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root


def read_entry(
    reader: Reader,
    root: Root,
    entry: Entry,
    cursor: Cursor | None,
    deliver: Callable[[Delta, Cursor], None],
    check_bytes: float = math.inf,
    clip_event: Clip = clipped,
) -> None:
    """Deliver what is new since `cursor`, in batches, or everything if it no longer holds."""
    for start in (cursor, None):
        out = Recorder(start, deliver, check_bytes, clip_event)
        try:
            reader.read(root, entry, out)
        except Rewritten:
            continue
        out.flush(final=True)
        return
    raise Busy("it changed while it was read")
