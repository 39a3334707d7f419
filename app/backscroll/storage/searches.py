"""The searches that the user saved as scopes. They lie beside the marks."""

from msgspec import Struct

from backscroll.storage.documents import Document

Searches = dict[str, str]  # the query, by name


class _Saved(Struct):
    version: int = 1
    searches: Searches = {}


_FILE = Document("searches.json", _Saved)


def load() -> Searches:
    return _FILE.load().searches


def save(name: str, query: str) -> Searches:
    """It replaces a search of that name, and another name for that query."""
    return _FILE.change(lambda old: _Saved(searches=_without(old, query) | {name: query})).searches


def remove(query: str) -> Searches:
    return _FILE.change(lambda old: _Saved(searches=_without(old, query))).searches


def _without(saved: _Saved, query: str) -> Searches:
    return {name: each for name, each in saved.searches.items() if each != query}
