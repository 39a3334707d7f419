"""What tokens would cost at API list prices. They come from genai-prices, or from the settings."""

import importlib.util
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from backscroll.errors import UserError
from backscroll.storage import atomic
from backscroll.storage.settings import Price
from backscroll_scanner.model import Usage
from backscroll_scanner.sources.regular import read_regular

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

NOT_A_BILL = "Costs are estimates at API list prices; a subscription is not billed this way."

_MODELS_NAMED = 3
_CLOUD_NAME = re.compile(r"(?:[a-z-]+\.)+([a-z].*?)(?:-v\d+(?::\d+)?)?")  # us.vendor.model-v1:0

_Schedule = list[tuple[str, Price]]  # each price with its first day, the oldest first


class Cost(Struct, frozen=True, gc=False):
    usd: float | None = None  # None if nothing has a price
    unpriced_tokens: int = 0
    unpriced_models: frozenset[str] = frozenset()

    def __str__(self) -> str:
        """Such as $1.20, with a plus if something is left out."""
        return "" if self.usd is None else dollars(self.usd) + "+" * bool(self.unpriced_tokens)

    @property
    def omission(self) -> str:
        """A sentence on what the amount leaves out, if anything."""
        if not self.unpriced_tokens:
            return ""
        names = sorted(name or "an unnamed model" for name in self.unpriced_models)
        listed = ", ".join(names[:_MODELS_NAMED])
        if len(names) > _MODELS_NAMED:
            listed += f" and {len(names) - _MODELS_NAMED} more"
        return f"No price is known for {self.unpriced_tokens:,} tokens of {listed}."


def dollars(usd: float) -> str:
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


class _Saved(Struct):
    stamp: str
    schedules: dict[str, _Schedule]


class Prices:
    """Any thread may call it. The first question about a model blocks.

    genai-prices takes longer to import than a command to run, so its answers are kept in a file.
    """

    def __init__(self, own: Mapping[str, Price] = {}, cache: Path | None = None) -> None:
        self._own = {model.lower(): price for model, price in own.items()}
        self._cache = cache
        self._saved: _Saved | None = None
        self._known: dict[tuple[str, str], Price | None] = {}
        self._lock = threading.Lock()

    def cost(self, spent: Iterable[Usage]) -> Cost:
        usd, unpriced, models = None, 0, set()
        for usage in spent:
            tokens, price = usage.tokens, self._price(usage.model, usage.day)
            left_out = tokens.unsorted if price else tokens.total
            if left_out:
                unpriced += left_out
                models.add(usage.model)
            if price and left_out < tokens.total:
                read = price.input if price.cache_read is None else price.cache_read
                write = price.input if price.cache_write is None else price.cache_write
                fresh = tokens.input * price.input + tokens.output * price.output
                cached = tokens.cache_read * read + tokens.cache_write * write
                usd = (usd or 0) + (fresh + cached) / 1e6
        return Cost(usd, unpriced, frozenset(models))

    def _price(self, model: str, day: str) -> Price | None:
        if (model, day) not in self._known:
            price = self._own.get(model.lower())
            if price is None and model:
                due = (each for since, each in self._schedule(model)[::-1] if since <= (day or "9"))
                price = next(due, None)
            self._known[model, day] = price
        return self._known[model, day]

    def _schedule(self, model: str) -> _Schedule:
        with self._lock:
            saved = self._saved = self._saved or self._load()
            if model not in saved.schedules:
                saved.schedules[model] = _listed(model)
                if self._cache:
                    with suppress(UserError), atomic.replacing(self._cache) as file:
                        file.write(msgspec.msgpack.encode(saved))
            return saved.schedules[model]

    def _load(self) -> _Saved:
        stamp = _library_stamp()
        if self._cache:
            with suppress(OSError, msgspec.DecodeError):
                saved = msgspec.msgpack.decode(read_regular(self._cache), type=_Saved)
                if saved.stamp == stamp:
                    return saved
        return _Saved(stamp, {})


def _library_stamp() -> str:
    """It changes with an upgrade, and is much quicker to get than the version."""
    spec = importlib.util.find_spec("genai_prices")
    file = spec.origin if spec and spec.origin and os.path.exists(spec.origin) else sys.executable
    return str(os.stat(file).st_mtime_ns)


def _listed(model: str) -> _Schedule:
    from genai_prices.types import StartDateConstraint

    if (info := _model_info(model)) is None:
        return []
    conditions = [each.constraint for each in info.prices] if isinstance(info.prices, list) else []
    starts = sorted(each.start_date for each in conditions if isinstance(each, StartDateConstraint))
    schedule = []
    for day in (date.min, *starts):
        if price := _base_price(info.get_prices(datetime.combine(day, time(12), UTC))):
            schedule.append((day.isoformat(), price))
    return schedule


def _model_info(model: str) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    for name, provider in _spellings(model.lower()):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, provider, None)[1]
    return None


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Gateways and clouds put their own names around that of the model."""
    yield model, None
    bare = model.rpartition("/")[2]
    if bare != model:
        yield model, "openrouter"
        yield bare, None
    if cloud := _CLOUD_NAME.fullmatch(bare):
        yield cloud[1], None


def _base_price(listed: "ModelPrice") -> Price | None:
    """Usage is a sum of many requests, so its size says nothing of a long-context tier."""
    from genai_prices.types import TieredPrices

    def rate(kind: str) -> float | None:
        value = getattr(listed, f"{kind}_mtok", None)
        value = value.base if isinstance(value, TieredPrices) else value
        return None if value is None else float(value)

    fresh, output = rate("input"), rate("output")
    if fresh is None or output is None:
        return None
    return Price(fresh, output, rate("cache_read"), rate("cache_write"))
