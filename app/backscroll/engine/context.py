"""Judges how full the model's context is, so that a history is compacted before it overflows."""

import re
from collections.abc import Iterable, Sequence

import orjson

from backscroll.engine.compaction import texts_of
from backscroll.engine.journal import Journal
from backscroll.engine.providers.api import Api, ModelError
from backscroll.engine.providers.limits import Limits, limits_of
from backscroll_scanner.model import Cause
from backscroll_scanner.readers.backscroll.records import Declaration, Item, Usage

_BYTES_PER_TOKEN = 3.5  # prose has over 4, code about this, and Chinese about 3
_TOKENS_PER_MESSAGE = 6
_FITS_ANY_MODEL = 3000
_FULL = 0.8  # the rest is for the reply, and for the estimate's error
_AFTER_COMPACTION = 0.5
_STATED_LIMIT = re.compile(
    r"(?:> |\blimit(?: of)?:? |length is |size \(|allowed \()(\d{4,8})\b", re.IGNORECASE
)
_SMALLEST_CUT = 1000  # a lower count is a placeholder
_CUT_SHARE = 0.33  # no tokenizer is this far below the estimate


class Context:
    """Serves one request, in tokens. What it learns of the model's size stays with the `Api`."""

    def __init__(self, api: Api, journal: Journal, tools: Sequence[Declaration]) -> None:
        self._api = api
        self._journal = journal
        declared = orjson.dumps([(t.name, t.description, t.parameters) for t in tools])
        self._fixed = int((len(journal.prefix.encode()) + len(declared)) / _BYTES_PER_TOKEN)

    async def share_to_keep(self) -> float:
        """Give 1 if the history fits, and otherwise the share of it that should stay."""
        journal = self._journal
        tokens = self._estimate(journal.history)
        if journal.counted_tokens:
            since = journal.history[journal.counted_items :]
            tokens = max(tokens, journal.counted_tokens + _tokens_in(since))
        if self._api.limits is None and tokens > _FITS_ANY_MODEL:
            self._api.limits = await limits_of(self._api.endpoint)
        if not self._size or tokens <= self._size * _FULL:
            return 1.0
        room = max(self._size * _AFTER_COMPACTION - self._fixed, 0)
        return room / max(tokens - self._fixed, 1)

    def require_room(self, history: Sequence[Item]) -> None:
        """Some servers would cut a request that is too long, and say nothing."""
        if (size := self._size) and (tokens := self._estimate(history)) > size:
            self._api.limits = None  # the user may now give the server more
            raise ModelError(
                Cause.CONTEXT_OVERFLOW,
                f"Even compacted, the request has about {tokens:,} tokens, and the model's context "
                f"holds {size:,}. Send less, or give the model more (for Ollama, with "
                "OLLAMA_CONTEXT_LENGTH). If that size is wrong, set context_tokens under [engine].",
            )

    def size_shown_by(self, refusal: ModelError, history: Sequence[Item]) -> int:
        stated = _STATED_LIMIT.search(str(refusal))
        return int(stated[1]) if stated else self._estimate(history)

    def learn(self, size: int) -> None:
        if size > _FITS_ANY_MODEL:
            known = self._api.limits or Limits()
            self._api.limits = Limits(min(size, known.context or size), known.reply)

    def was_cut(self, history: Sequence[Item], usage: Usage) -> bool:
        """Say whether a server of unknown size counted far less than it was sent."""
        if self._size or usage.prompt < _SMALLEST_CUT:
            return False
        return usage.prompt < self._estimate(history) * _CUT_SHARE

    @property
    def _size(self) -> int | None:
        return self._api.limits.context if self._api.limits else None

    def _estimate(self, history: Sequence[Item]) -> int:
        return self._fixed + _tokens_in(history)


def _tokens_in(items: Iterable[Item]) -> int:
    sizes = [len(text if text.isascii() else text.encode()) for text in texts_of(items)]
    return int(sum(sizes) / _BYTES_PER_TOKEN) + len(sizes) * _TOKENS_PER_MESSAGE
