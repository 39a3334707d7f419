"""Picks from a thread, in one pass, all that a brief may need. A huge one is never held whole."""

import re
from collections import deque
from itertools import count

from msgspec import Struct, field

from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Action, Divider, Event, Kind

Step = tuple[int, Event]  # with its position

_EVENTS_AT_ONCE = 500
_LAST_STEPS = 2000  # more than ever fit
_TO_DO = re.compile(r"^\[[ x>-]\] ", re.MULTILINE)  # as `reader_kit.plans` writes one


class Digest(Struct):
    """A step is a prompt, a reply, a call or a summary: not thinking, nor injected context."""

    steps: int = 0
    last_steps: deque[Step] = field(default_factory=lambda: deque(maxlen=_LAST_STEPS))
    prompts: list[Step] = []
    closing_replies: list[Step] = []  # the last one before each prompt
    files: dict[str, None] = {}  # the one changed last comes last
    summary: str = ""  # from the latest compaction
    plan: str = ""


def digest_of(transcript: Transcript) -> Digest:
    digest = Digest()
    reply: Step | None = None
    for start in count(0, _EVENTS_AT_ONCE):
        if not (events := transcript.events(start, start + _EVENTS_AT_ONCE)):
            break
        for at, event in enumerate(events, start):
            if event.undone:
                continue
            if event.kind is Kind.USER:
                digest.prompts.append((at, event))
                digest.closing_replies += [reply] if reply else []
                reply = None
            elif event.kind is Kind.ASSISTANT:
                reply = at, event
            elif event.kind is Kind.TOOL:
                _take_call(digest, event)
            elif event.divider is Divider.COMPACTION and event.text:
                digest.summary = event.text
            else:
                continue
            digest.steps += 1
            digest.last_steps.append((at, event))
    return digest


def _take_call(digest: Digest, call: Event) -> None:
    for path in call.changed_files:
        digest.files.pop(path, None)
        digest.files[path] = None
    if call.action is Action.OTHER and _TO_DO.search(call.input):
        digest.plan = call.input
