"""Suggests how to finish the word that is being typed, from the values that threads have."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.query import FIELDS, FILTERS, FIXED_VALUES, Token, tokenize
from backscroll_scanner.model import Thread

_MOST = 50
_AGES = ("1d", "1w", "1mo")
_FIXED = {**FIXED_VALUES, "after": _AGES, "before": _AGES}
_EXACT = ("branch", "was", "project")  # a chosen "fix/a" must not list "fix/ab" too


def token_at(text: str, cursor: int) -> Token | None:
    return next((token for token in tokenize(text) if token.start < cursor <= token.stop), None)


def values_in(threads: Iterable[Thread], name: str) -> list[str]:
    """Give a filter's values, those of the first threads first."""
    if name in _FIXED or name not in FIELDS:
        return list(_FIXED.get(name, ()))
    wanted = slice(1 if name == "project" else None)  # its name, and not its address
    found = dict.fromkeys(value for thread in threads for value in FIELDS[name](thread)[wanted])
    return [value for value in found if value]


def suggestions(token: Token, values: Callable[[str], list[str]]) -> list[str]:
    """A plain word may become the name of a filter, or a branch."""
    typed, name = fold(token.value), token.name or "branch"
    filters = () if token.name else [each for each in FILTERS if each.startswith(typed)]
    matching = islice(_matching(values(name), typed), _MOST)
    return [
        *(f"{'-' * token.negated}{each}:" for each in filters),
        *(str(Token(name, value, token.negated, name in _EXACT)) for value in matching),
    ]


def _matching(values: list[str], typed: str) -> Iterator[str]:
    found = [(folded, value) for value in values if typed in (folded := fold(value))]
    found.sort(key=lambda pair: (pair[0] != typed, not pair[0].startswith(typed)))
    return (value for _, value in found)
