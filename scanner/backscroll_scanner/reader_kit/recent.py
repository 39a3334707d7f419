"""Keeps a reader's state small, however long its thread grows."""

from typing import TypeVar

T = TypeVar("T")


def remember(known: dict[str, T], key: str, value: T, limit: int) -> None:
    """Set a key, and forget the oldest one past the limit."""
    known[key] = value
    if len(known) > limit:
        del known[next(iter(known))]
