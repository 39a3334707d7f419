"""Hides keys, tokens, passwords and home folders in text that is about to be shared.

Every step takes linear time, since an output may be a megabyte on one line.
"""

from collections.abc import Sequence
from typing import Any

import msgspec

from backscroll.sharing.inert import defused
from backscroll.sharing.masking import shapes
from backscroll.sharing.masking.assignments import without_values
from backscroll.sharing.masking.homes import without_homes
from backscroll.sharing.masking.names import Hint, hint_of
from backscroll.sharing.masking.patterns import MASK
from backscroll_scanner.model import Thread

__all__ = ["MASK", "homes_of", "mask", "mask_json"]


def mask(text: str, homes: Sequence[str] = ()) -> str:
    """Secrets become `[masked]`. The user's home, `homes` and any usual home become `~`."""
    plain = shapes.without_colours(text)
    masked = without_values(shapes.without_introduced(shapes.without_shapes(plain)))
    masked = without_homes(masked, homes)
    return text if masked == plain else masked


def mask_json(value: Any, homes: Sequence[str] = ()) -> Any:
    """Mask and defuse each string in a value, and mask what is filed under a telling name."""
    top = [value]
    # A loop, since memory may be deeply nested. The third is the name that it is filed under.
    pending: list[tuple[Any, Any, str]] = [(top, 0, "")]
    while pending:
        parent, key, name = pending.pop()
        child = parent[key]
        if isinstance(child, msgspec.Raw):
            child = msgspec.json.decode(child)
        if isinstance(child, str):
            is_secret = child and hint_of(name) >= Hint.LIKELY
            parent[key] = MASK if is_secret else defused(mask(child, homes))
        elif type(child) is int and hint_of(name) is Hint.SURE:
            parent[key] = MASK
        elif isinstance(child, dict):
            parent[key] = copy = _with_masked_names(child, homes)
            pending += ((copy, field, _name_of(field, copy)) for field in copy)
        elif isinstance(child, list | tuple):
            parent[key] = items = list(child)
            pending += ((items, at, _option_before(items, at) or name) for at in range(len(items)))
    return top[0]


def homes_of(thread: Thread) -> tuple[str, ...]:
    """Give the home folder that holds a thread's agent, which may be anywhere on its host."""
    home, dot, _ = thread.origin.path.partition("/.")
    return (home,) if dot else ()


def _name_of(field: str, table: dict[str, Any]) -> str:
    """In a pair of `name` and `value`, the one names the other."""
    name = table.get("name", table.get("key")) if field == "value" else None
    return name if isinstance(name, str) else field


def _option_before(items: list[Any], at: int) -> str:
    """In a list of arguments, `--password` names the one after it."""
    before = items[at - 1] if at else None
    is_option = isinstance(before, str) and before.startswith("--") and "=" not in before
    is_value = not str(items[at]).startswith("-") if isinstance(items[at], str | int) else False
    return str(before).lstrip("-") if is_option and is_value else ""


def _with_masked_names(table: dict[str, Any], homes: Sequence[str]) -> dict[str, Any]:
    masked: dict[str, Any] = {}
    for name, value in table.items():
        shown = name if name.isalpha() else defused(mask(name, homes))
        masked[f"{shown} ({len(masked)})" if shown in masked else shown] = value
    return masked
