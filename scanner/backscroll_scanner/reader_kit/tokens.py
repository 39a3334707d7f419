"""Sorts the counts of tokens that agents record into kinds that do not overlap."""

from msgspec.structs import astuple

from backscroll_scanner.model import Tokens
from backscroll_scanner.reader_kit.values import LARGEST_INTEGER, as_dict, as_int


def counts(usage: object, *names: str) -> list[int]:
    """Give the named counts of an object. One that is missing or nonsense is 0."""
    named, found = as_dict(usage), []
    for name in names:
        if type(count := named.get(name, 0)) is not int:
            count = as_int(count) or 0
        found.append(count if 0 < count < LARGEST_INTEGER else 0)
    return found


def cache_within_input(input: int, output: int, cache_read: int, cache_write: int = 0) -> Tokens:
    """For a count whose input includes what was cached. A smaller input cannot include it."""
    cached = cache_read + cache_write
    return Tokens(input - cached if input >= cached else input, output, cache_read, cache_write)


def by_kind_or_total(tokens: Tokens, total: int) -> Tokens:
    """Let a recorded total stand in if no kind was recorded."""
    return tokens or Tokens(unsorted=total)


def growth(before: Tokens, now: Tokens) -> Tokens:
    """Give what a running total has gained, kind by kind."""
    return Tokens(*(max(0, gain) for gain in astuple(now - before)))
