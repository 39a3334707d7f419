"""Turns Codex's errors into failures."""

import re
from datetime import datetime

from backscroll_scanner.model import Cause, Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_text

_CAUSES = {
    "context_window_exceeded": Cause.CONTEXT_OVERFLOW,
    "usage_limit_exceeded": Cause.USAGE_LIMIT,
    "rate_limit_exceeded": Cause.RATE_LIMIT,
    "unauthorized": Cause.AUTH,
    "bad_request": Cause.PROVIDER_ERROR,
    "internal_server_error": Cause.PROVIDER_ERROR,
    "server_overloaded": Cause.PROVIDER_ERROR,
    "http_connection_failed": Cause.NETWORK,
    "response_stream_connection_failed": Cause.NETWORK,
    "response_stream_disconnected": Cause.NETWORK,
}
_BESIDE_THE_TURN = {"thread_rollback_failed", "active_turn_not_steerable"}
_USERS_REASONS = {"", "interrupted", "replaced", "review_ended"}
_RESET_MOMENT = re.compile(
    r"[Tt]ry again at (?:(?P<month>[A-Z][a-z]{2}) (?P<day>\d\d?)\w\w, (?P<year>\d{4}) )?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d) (?P<half>[AP])M"
)
_RESET_WAIT = re.compile(r"[Tt]ry again in ((?:\d{1,4} (?:day|hour|minute)s? ?)+)")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"  # in English, whatever the locale
_SECONDS = {"d": 86_400, "h": 3600, "m": 60}


def failure_of(error: Json, resets_at: float | None, now: float | None = None) -> Failure:
    message = as_text(error.get("message"))
    code, status = _code_and_status(error)
    cause = _CAUSES.get(code)
    if cause is None or (status or 0) >= 400:
        cause = cause_of_error(message, status)
    if cause not in (Cause.USAGE_LIMIT, Cause.RATE_LIMIT):
        return Failure(cause, message)
    return Failure(cause, message, resets_at or (_reset_in(message, now) if now else None))


def abort_of(event: Json) -> Failure:
    reason = as_text(event.get("reason"))
    if reason in _USERS_REASONS:
        return Failure(Cause.STOPPED_BY_USER)
    return Failure(Cause.UNKNOWN, f"Turn aborted: {reason}")


def ends_turn(error: Json) -> bool:
    return _code_and_status(error)[0] not in _BESIDE_THE_TURN


def _reset_in(message: str, now: float) -> float | None:
    """The message gives local time without a zone, and a date only if it is not today's."""
    if wait := _RESET_WAIT.search(message):
        spans = re.findall(r"(\d+) (\w)", wait[1])
        return now + sum(int(count) * _SECONDS[unit] for count, unit in spans)
    if not (named := _RESET_MOMENT.search(message)):
        return None
    hour = int(named["hour"]) % 12 + (12 if named["half"] == "P" else 0)
    try:
        day = datetime.fromtimestamp(now)
        if named["month"]:
            month = _MONTHS.index(named["month"]) // 3 + 1
            day = datetime(int(named["year"]), month, int(named["day"]))
        return datetime(day.year, day.month, day.day, hour, int(named["minute"])).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def _code_and_status(error: Json) -> tuple[str, int | None]:
    info = error.get("codex_error_info")
    code, details = next(iter(as_dict(info).items()), (as_text(info), None))
    return code, as_int(as_dict(details).get("http_status_code"))
