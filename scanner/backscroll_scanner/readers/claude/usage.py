"""Counts the tokens of replies."""

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.tokens import counts
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text

_KINDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_BILLED_APART = ("advisor_message", "compaction")  # a reply's own count leaves these out
_REMEMBERED_REPLIES = 12


def spend(out: Recorder, message: Json, counted: dict[str, Tokens]) -> None:
    """Each block of a reply repeats its usage, and the last one is right."""
    usage, reply = as_dict(message.get("usage")), as_text(message.get("id"))
    _correct(out, counted, reply, usage, "")
    if "iterations" not in usage:
        return
    for number, step in enumerate(as_dicts(usage["iterations"])):
        if step.get("type") in _BILLED_APART:
            _correct(out, counted, reply and f"{reply} {number}", step, as_text(step.get("model")))


def _correct(out: Recorder, counted: dict[str, Tokens], key: str, usage: Json, model: str) -> None:
    tokens, before = Tokens(*counts(usage, *_KINDS)), counted.get(key)
    if tokens != before and tokens:
        out.spend(tokens if before is None else tokens - before, model)
        if key:
            remember(counted, key, tokens, _REMEMBERED_REPLIES)
