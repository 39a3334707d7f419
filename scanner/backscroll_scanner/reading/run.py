"""Runs a reader over one thread."""

from collections.abc import Callable

from backscroll_scanner.reading.cursor import Cursor
from backscroll_scanner.reading.delta import Delta
from backscroll_scanner.reading.errors import Busy, Rewritten
from backscroll_scanner.reading.reader import Entry, Reader
from backscroll_scanner.reading.recorder import Recorder
from backscroll_scanner.reading.root import Root


def read_entry(
    reader: Reader,
    root: Root,
    entry: Entry,
    cursor: Cursor | None,
    deliver: Callable[[Delta, Cursor], None],
) -> None:
    """Deliver what is new since `cursor`, in batches, or everything if it no longer holds."""
    for start in (cursor, None):
        out = Recorder(start, deliver)
        try:
            reader.read(root, entry, out)
        except Rewritten:
            continue
        out.flush(final=True)
        return
    raise Busy("it changed while it was read")
