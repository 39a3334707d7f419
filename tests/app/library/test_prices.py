import pytest

from backscroll.library import prices
from backscroll.library.prices import Prices
from backscroll.storage.settings import Price
from backscroll_scanner.model import Tokens, Usage

MILLION = 1_000_000
OF_EACH = Tokens(MILLION, MILLION, MILLION, MILLION)


def spent(model, tokens=OF_EACH, day="2026-01-05"):
    return Usage(day, model, "", tokens)


@pytest.mark.parametrize(
    "model",
    [
        "claude-sonnet-4-5",
        "anthropic/claude-sonnet-4.5",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ],
)
def test_each_kind_has_its_price_and_a_sum_is_no_long_context(model):
    assert Prices().cost([spent(model)]).usd == pytest.approx(3 + 15 + 0.3 + 3.75)


def test_the_price_is_that_of_the_day():
    usage = [spent("o3", Tokens(MILLION), day) for day in ("2025-06-01", "2025-07-01")]
    assert [Prices().cost([each]).usd for each in usage] == [10, 2]


def test_what_has_no_price_is_left_out_and_named():
    own = Prices({"Mine": Price(1, 2), "claude-sonnet-4-5": Price(0, 0)})
    assert own.cost([spent("nobody-prices-this")]).usd is None
    assert own.cost([spent("mine", Tokens(unsorted=5))]).usd is None
    assert own.cost([spent("claude-sonnet-4-5")]).usd == 0
    cost = own.cost([spent("mine"), spent("nobody-prices-this", Tokens(7))])
    assert str(cost) == "$5.00+"
    assert cost.omission == "No price is known for 7 tokens of nobody-prices-this."


def test_the_cache_spares_the_library_and_may_be_damaged(tmp_path, monkeypatch):
    cache, usage = tmp_path / "prices", [spent("claude-sonnet-4-5"), spent("nobody-prices-this")]
    cache.write_bytes(b"\xc1 damaged")
    first = Prices(cache=cache).cost(usage)
    monkeypatch.delattr(prices, "_listed")
    assert Prices(cache=cache).cost(usage) == first
