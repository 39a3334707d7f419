"""Versioned JSON files of what the user made. One that cannot be read whole is never written over.

A new one takes a struct whose fields have defaults, and one line:

    class _Searches(Struct):
        version: int = 1
        queries: dict[str, str] = {}

    SEARCHES = Document("searches.json", _Searches)

A field that was released stays in its struct, since a file with an unknown key counts as damaged.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import msgspec
import orjson
from msgspec import Meta, Struct

from backscroll.errors import UserError
from backscroll.storage import atomic, folders
from backscroll_scanner.sources.regular import read_regular
from backscroll_scanner.sources.tree import cause_of

T = TypeVar("T", bound=Struct)

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')


class _Versioned(Struct):
    version: Annotated[int, Meta(ge=1)]


class Document(Generic[T]):
    """A file in the data folder. The default of its struct's `version` is the newest known."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._name, self._kind = name, kind

    @property
    def path(self) -> Path:
        return folders.data_folder() / self._name

    def load(self) -> T:
        empty = self._kind()
        newest = msgspec.convert(empty, _Versioned, from_attributes=True).version
        return read(self.path, self._kind, newest) or empty

    def change(self, edit: Callable[[T], T]) -> T:
        """Read, edit and write in one step, also beside other processes."""
        with atomic.locked(self.path):
            document = edit(self.load())
            write(self.path, document)
        return document


def read(path: Path, kind: type[T], newest_version: int) -> T | None:
    """Give None if there is no such file."""
    try:
        data = read_regular(path).removeprefix(codecs.BOM_UTF8)
        return _decoded(data, kind, newest_version, path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {cause_of(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from error


def damaged(path: Path, cause: str) -> UserError:
    return UserError(
        f"{path} is damaged ({cause}), and is left untouched. Mend it or move it away."
    )


def write(path: Path, document: Struct) -> None:
    with atomic.replacing(path) as file:
        options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        file.write(orjson.dumps(msgspec.to_builtins(document), option=options))


def unknown_keys(raw: object, typed: object) -> Iterator[str]:
    """Yield the keys of `raw` that were passed over when it was converted to `typed`."""
    if isinstance(raw, list) and isinstance(typed, list | tuple):
        for pair in zip(raw, typed, strict=True):
            yield from unknown_keys(*pair)
    elif isinstance(raw, dict):
        if isinstance(typed, Struct):
            names = typed.__struct_encode_fields__
            typed = dict(zip(names, msgspec.structs.astuple(typed), strict=True))
        for key, value in raw.items():
            if isinstance(typed, dict) and key in typed:
                yield from unknown_keys(value, typed[key])
            else:
                yield key


def stamp_of(path: Path) -> tuple[int, ...]:
    """Give something that changes when a file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _decoded(data: bytes, kind: type[T], newest_version: int, path: Path) -> T:
    raw = orjson.loads(data)
    try:
        if msgspec.convert(raw, _Versioned).version > newest_version:
            raise atomic.from_newer_release(path)
        document = msgspec.convert(raw, kind)
    except msgspec.ValidationError as error:
        raise ValueError(error) from error
    for key in unknown_keys(raw, document):
        raise ValueError(f"it has the unknown key {key!r}")
    # Of two equal keys, a parser silently keeps the last.
    if len(_STRING.findall(data)) != len(_STRING.findall(orjson.dumps(raw))):
        raise ValueError("it has a key twice")
    return document
