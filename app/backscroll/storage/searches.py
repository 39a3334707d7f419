"""The searches that the user saved as scopes. They lie beside the marks."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from backscroll.storage import atomic, documents, folders

FORMAT = 1

Searches = dict[str, str]  # the query, by name


class _Document(Struct):
    version: int
    searches: Searches = {}


def load() -> Searches:
    document = documents.read(_path(), _Document, FORMAT)
    return document.searches if document else {}


def save(name: str, query: str) -> Searches:
    """It replaces a search of that name, and another name for that query."""
    return _change(lambda searches: {**_without(searches, query), name: query})


def remove(query: str) -> Searches:
    return _change(lambda searches: _without(searches, query))


def _without(searches: Searches, query: str) -> Searches:
    return {name: each for name, each in searches.items() if each != query}


def _change(edit: Callable[[Searches], Searches]) -> Searches:
    with atomic.locked(_path()):
        searches = edit(load())
        documents.write(_path(), _Document(FORMAT, searches))
    return searches


def _path() -> Path:
    return folders.data_folder() / "searches.json"
