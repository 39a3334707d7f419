"""Tells what the person typed from what Cursor wrote in their name."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from backscroll_scanner.reader_kit.recorder import Recorder

_OPENING, _CLOSING = "<user_query>", "</user_query>"
_INJECTED = re.compile(r"(?:\[Image\]\s*)*<([a-z]+_[a-z_]+|timestamp|rules)>")
_BY_A_BUTTON = re.compile(
    r"Implement the plan as specified, it is attached for your reference"
    r"|\AExecute the selected diff-tab |\ABriefly inform the user about the task result"
)
_TIMESTAMP = re.compile(r"<timestamp>\w+, ([^(<]+) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)</timestamp>")


def add_prompt(out: Recorder, text: str) -> None:
    """Begin a turn, unless the message is all context."""
    before, opening, rest = text.partition(_OPENING)
    if not opening and _INJECTED.match(text.lstrip()):
        out.context(text)
        return
    typed, after = text, ""
    if opening:
        # What was typed is not escaped, so it ends at the last closing tag.
        typed, _, after = rest.rpartition(_CLOSING) if _CLOSING in rest else (rest, "", "")
    injected, typed = before + after if opening else "", typed.strip()
    out.time = _time_in(injected) or out.time
    out.end_unrecorded()
    out.begin_turn()
    if _BY_A_BUTTON.search(typed[:500]):
        out.facts.fallback_title = out.facts.fallback_title or typed.partition("\n")[0]
        out.context(typed)
    elif typed:
        out.prompt(typed)
    out.context(_TIMESTAMP.sub("", injected).strip())


def _time_in(text: str) -> float | None:
    if match := _TIMESTAMP.search(text):
        hours = match[2] or "+0"
        offset = timedelta(hours=int(hours), minutes=int(hours[0] + (match[3] or "0")))
        with suppress(ValueError):
            moment = datetime.strptime(match[1], "%b %d, %Y, %I:%M %p")
            return moment.replace(tzinfo=timezone(offset)).timestamp()
    return None
