"""A project's slug is its folder with dashes for all else, so only a real path can spell it out."""

import re
from functools import lru_cache

_WORD = re.compile(r"[a-z0-9]+")
_LOOKED_AT = 100_000


def slug_of(folder: str) -> str:
    return "-".join(_WORD.findall(folder.lower()))


def folder_named_in(text: str, slug: str) -> str | None:
    match = _pattern(slug).search(text[:_LOOKED_AT]) if slug_of(slug) else None
    return match[0] if match else None


@lru_cache(maxsize=16)
def _pattern(slug: str) -> re.Pattern[str]:
    words = r"[^a-z0-9\n]{1,20}".join(slug_of(slug).split("-"))
    return re.compile(rf"(?<![\w.~-])(?:/(?![a-z]:)|(?=[a-z]:)){words}(?![\w.-])", re.IGNORECASE)
