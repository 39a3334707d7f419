"""Counts each model response's tokens once, and follows the account's limits."""

from msgspec import Struct

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.tokens import cache_within_input, counts
from backscroll_scanner.reader_kit.values import Json, as_dict, as_int, as_number, as_text, as_time

_KINDS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_REMEMBERED_RESPONSES = 8


class Meter(Struct, omit_defaults=True):
    total: int | None = None  # Codex's running sum, which tells a new count from a repeated one
    counted: Tokens = Tokens()  # the latest count, in case its usage record follows
    itemised: bool = False  # this turn has usage records, so its counts add nothing
    responses: list[str] = []
    resets_at: float | None = None  # of the limits that are used up

    def take_record(self, record: Json, out: Recorder) -> None:
        response = as_text(record.get("response_id"))
        if response in self.responses or record.get("thread_id") not in (None, out.facts.id):
            return
        if response:
            self.responses = [response, *self.responses][:_REMEMBERED_RESPONSES]
        out.use_model(as_text(record.get("model")))
        if (tokens := _tokens(record.get("usage"))) != self.counted:
            out.spend(tokens)
        self.itemised, self.counted = True, Tokens()

    def take_count(self, event: Json, out: Recorder) -> None:
        if limits := as_dict(event.get("rate_limits")):
            self.resets_at = _reset_time(limits, out.time)
        if not (info := as_dict(event.get("info"))):
            return
        total = as_int(as_dict(info.get("total_token_usage")).get("total_tokens"))
        if not self.itemised and (total is None or total != self.total):
            self.counted = _tokens(info.get("last_token_usage"))
            out.spend(self.counted)
        self.total = total

    def begin_turn(self) -> None:
        self.itemised, self.counted = False, Tokens()


def _tokens(value: object) -> Tokens:
    """After an overflow or a compaction, `total_tokens` is an estimate and the parts are zero."""
    if as_int(as_dict(value).get("input_tokens")) is None:
        return Tokens(unsorted=counts(value, "total_tokens")[0])
    return cache_within_input(*counts(value, *_KINDS))


def _reset_time(limits: Json, now: float | None) -> float | None:
    latest = None
    for window in (limits.get("primary"), limits.get("secondary")):
        if isinstance(window, dict) and (as_number(window.get("used_percent")) or 0) >= 100:
            wait = as_number(window.get("resets_in_seconds"))
            if moment := as_time(now + wait if now and wait else window.get("resets_at")):
                latest = max(latest or 0, moment)
    return latest
