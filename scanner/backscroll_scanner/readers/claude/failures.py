"""Reads the API errors that Claude Code stores as replies."""

import re
from datetime import datetime, timedelta

from backscroll_scanner.model import Cause, Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import Json, as_int, as_text, as_time

_PLAN_LIMIT = re.compile(r"(hour|weekly|session|opus|sonnet) limit reached", re.IGNORECASE)
_RESET_SECONDS = re.compile(r"limit reached\|(\d{10})\b")
_RESET_CLOCK = re.compile(r"resets (\d{1,2})(?::(\d\d))?([ap])m \(([\w/+-]{1,60})\)")


def api_failure(record: Json, message: str, now: float | None) -> Failure:
    codes = [as_text(record.get(key)) for key in ("apiErrorType", "error")]
    if "billing_error" in codes or _PLAN_LIMIT.search(message):
        cause = Cause.USAGE_LIMIT
    else:
        cause = cause_of_error(" ".join((message, *codes)), as_int(record.get("apiErrorStatus")))
    return Failure(cause, message, resets_at=_reset_time(message, now))


def _reset_time(message: str, now: float | None) -> float | None:
    if match := _RESET_SECONDS.search(message):
        return as_time(int(match[1]))
    if now is None or not (match := _RESET_CLOCK.search(message)):
        return None
    from zoneinfo import ZoneInfo

    hour = int(match[1]) % 12 + (12 if match[3] == "p" else 0)
    try:
        then = datetime.fromtimestamp(now, ZoneInfo(match[4]))
        reset = then.replace(hour=hour, minute=int(match[2] or 0), second=0, microsecond=0)
    except (KeyError, OSError, ValueError):
        return None
    return (reset if reset > then else reset + timedelta(days=1)).timestamp()
