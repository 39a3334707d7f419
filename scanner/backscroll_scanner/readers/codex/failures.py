"""Turns Codex's errors into failures."""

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


def failure_of(error: Json, resets_at: float | None) -> Failure:
    message = as_text(error.get("message"))
    code, status = _code_and_status(error)
    cause = _CAUSES.get(code)
    if cause is None or (status or 0) >= 400:
        cause = cause_of_error(message, status)
    limited = cause in (Cause.USAGE_LIMIT, Cause.RATE_LIMIT)
    return Failure(cause, message, resets_at if limited else None)


def abort_of(event: Json) -> Failure:
    reason = as_text(event.get("reason"))
    if reason in _USERS_REASONS:
        return Failure(Cause.STOPPED_BY_USER)
    return Failure(Cause.UNKNOWN, f"Turn aborted: {reason}")


def ends_turn(error: Json) -> bool:
    return _code_and_status(error)[0] not in _BESIDE_THE_TURN


def _code_and_status(error: Json) -> tuple[str, int | None]:
    info = error.get("codex_error_info")
    code, details = next(iter(as_dict(info).items()), (as_text(info), None))
    return code, as_int(as_dict(details).get("http_status_code"))
