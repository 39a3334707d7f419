"""Counts tokens, which each generation of Copilot CLI records in its own way."""

from msgspec import Struct

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.tokens import cache_within_input, counts, growth
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text


class Meter(Struct, array_like=True):
    """New versions record each model call. Older ones give each reply's output, and totals."""

    has_records: bool = False
    totals: dict[str, Tokens] = {}  # by model, at the latest shutdown
    replied: int = 0  # output tokens counted since then

    def take_record(self, out: Recorder, usage: Json) -> None:
        self.has_records = True
        out.spend(_tokens(usage), as_text(usage.get("model")))

    def take_reply(self, out: Recorder, message: Json) -> None:
        if not self.has_records:
            (output,) = counts(message, "outputTokens")
            self.replied += output
            out.spend(Tokens(output=output), as_text(message.get("model")))

    def take_totals(self, out: Recorder, metrics: Json) -> None:
        totals = {model: _tokens(as_dict(each).get("usage")) for model, each in metrics.items()}
        if self.has_records or not any(totals.values()):
            return
        # Totals run on across resumes, except where a version begins them anew.
        runs_on = _output(totals) >= _output(self.totals) + self.replied
        for model, total in totals.items():
            gained = growth(self.totals.get(model, Tokens()), total) if runs_on else total
            counted = min(gained.output, self.replied)
            self.replied -= counted
            out.spend(gained - Tokens(output=counted), model)
        self.totals, self.replied = totals, 0


def _tokens(usage: object) -> Tokens:
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    return cache_within_input(*counts(usage, *names))


def _output(totals: dict[str, Tokens]) -> int:
    return sum(tokens.output for tokens in totals.values())
