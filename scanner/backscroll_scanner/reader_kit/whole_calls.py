"""For formats that store a call and its result as one record, with at most one time."""

from typing import Unpack

from backscroll_scanner.model import EventDetails
from backscroll_scanner.reader_kit.outcomes import add_outcome
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.toolbox import Call


def add_whole_call(
    out: Recorder,
    name: str,
    call: Call,
    output: str = "",
    *,
    failed: bool = False,
    **details: Unpack[EventDetails],
) -> int:
    call_id = str(out.count)
    call.add_to(out, call_id, name)
    time, out.time = out.time, None  # or it would seem to have taken no time
    position = add_outcome(out, call_id, output, failed=failed, **details)
    out.time = time
    return position
