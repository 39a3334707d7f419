"""Reads the API errors that Claude Code stores as replies."""

import re
from datetime import datetime, timedelta

from backscroll_scanner.model import Cause, Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import Json, as_int, as_text, as_time

_PLAN_LIMIT = re.compile(
    r"(hour|weekly|session|opus|sonnet) limit reached|^limit reached|out of (extra )?usage"
    r"|you've (hit|reached) your [\w' .-]{0,40}limit",
    re.IGNORECASE,
)
_RESET_SECONDS = re.compile(r"limit reached\|(\d{10})\b")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_RESET_CLOCK = re.compile(
    rf"resets? (?:at |on )?(?:(?P<weekday>{'|'.join(_WEEKDAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:, (?P<year>\d{{4}}))?,? )?(?:at )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m \((?P<zone>[\w/+-]{1,60})\)"
)


def api_failure(record: Json, message: str, now: float | None) -> Failure:
    codes = [as_text(record.get(key)) for key in ("apiErrorType", "error")]
    if "not your usage limit" in message:
        cause = Cause.RATE_LIMIT
    elif "billing_error" in codes or _PLAN_LIMIT.search(message):
        cause = Cause.USAGE_LIMIT
    elif "Request was aborted" in message:
        cause = Cause.STOPPED_BY_USER
    elif "malformed response" in message:
        cause = Cause.PROVIDER_ERROR
    else:
        cause = cause_of_error(" ".join((message, *codes)), as_int(record.get("apiErrorStatus")))
    return Failure(cause, message, resets_at=_reset_time(message, now))


def _reset_time(message: str, now: float | None) -> float | None:
    if match := _RESET_SECONDS.search(message):
        return as_time(int(match[1]))
    if now is None or not (match := _RESET_CLOCK.search(message)):
        return None
    from zoneinfo import ZoneInfo

    try:
        return _next_such_time(
            match, datetime.fromtimestamp(now, ZoneInfo(match["zone"]))
        ).timestamp()
    except (KeyError, OSError, ValueError):
        return None


def _next_such_time(match: re.Match[str], now: datetime) -> datetime:
    hour = int(match["hour"]) % 12 + (12 if match["half"] == "p" else 0)
    reset = now.replace(hour=hour, minute=int(match["minute"] or 0), second=0, microsecond=0)
    if match["month"]:
        month = _MONTHS.index(match["month"]) + 1
        year = int(match["year"] or now.year + (month < now.month))
        return reset.replace(year, month, int(match["day"]))
    if match["weekday"]:
        reset += timedelta(days=(_WEEKDAYS.index(match["weekday"]) - now.weekday()) % 7)
    return reset if reset > now else reset + timedelta(days=7 if match["weekday"] else 1)
