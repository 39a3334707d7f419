"""An agent's memory as a tree that is decoded one level at a time.

Decoding 50 MB at once would hold the interpreter, and so the window, for seconds.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")

PAGE = 200  # more members than this are grouped into ranges
MATCHES = 300
SEPARATOR = " › "

_PREVIEW_BYTES = 400
_SHOWN_BYTES = 200_000
_BATCH_BYTES = 100_000
_COMMA = re.compile(b",")

_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_array = msgspec.json.Decoder(list[Raw]).decode

_Keys = Sequence[str] | range


class Value(Struct, frozen=True):
    label: str
    json: Raw
    top_key: str = ""  # of the outermost member that holds it

    @property
    def has_children(self) -> bool:
        return len(self.json) > 2 and _head(self.json, 1) in b"{["

    @property
    def preview(self) -> str:
        return " ".join(_beginning(self.json, _PREVIEW_BYTES).split())

    @property
    def text(self) -> str:
        if len(self.json) > _SHOWN_BYTES:
            start = _beginning(self.json, _SHOWN_BYTES)
            return f"{start}\n[… the start of {len(self.json):,} bytes]"
        if self.has_children:
            return msgspec.json.format(bytes(self.json)).decode()
        return _beginning(self.json, _SHOWN_BYTES)

    def children(self) -> list["Node"]:
        return Range("", *_members(self.json), self.top_key).children()


class Range(Struct, frozen=True):
    """Some of the members of a long object or array."""

    label: str
    keys: _Keys
    values: Sequence[Raw]
    top_key: str

    has_children = True
    text = ""

    @property
    def preview(self) -> str:
        return f"{len(self.keys):,} entries"

    def children(self) -> list["Node"]:
        if len(self.keys) <= PAGE:
            members = zip(map(str, self.keys), self.values, strict=True)
            return [Value(key, value, self.top_key or key) for key, value in members]
        step = PAGE
        while step * PAGE < len(self.keys):
            step *= PAGE
        return [self._part(slice(at, at + step)) for at in range(0, len(self.keys), step)]

    def _part(self, part: slice) -> "Range":
        keys = self.keys[part]
        return Range(f"{keys[0]} … {keys[-1]}", keys, self.values[part], self.top_key)


Node = Value | Range


def roots(memory: bytes) -> list[Node]:
    whole = Value("memory", Raw(memory))
    return whole.children() if whole.has_children else [whole]


def search(memory: bytes, text: str, cancelled: Callable[[], bool]) -> list[Node]:
    """Find the first keys and plain values that hold `text`, and label each with its path."""
    needle = text.casefold()
    found: list[Node] = []
    whole = Value("", Raw(memory))
    # A stack of its own, since memory may be nested deeper than calls can be.
    stack = [_candidates(whole, needle, cancelled)] if whole.has_children else []
    while stack and len(found) < MATCHES:
        if (candidate := next(stack[-1], None)) is None:
            stack.pop()
            continue
        named, value = candidate
        if named or not value.has_children:
            found.append(value)
        else:
            stack.append(_candidates(value, needle, cancelled))
    return found


def _candidates(
    parent: Value, needle: str, cancelled: Callable[[], bool]
) -> Iterator[tuple[bool, Value]]:
    """Yield the members that hold the text anywhere, and whether their key does."""
    escaped = msgspec.json.encode(needle).decode()[1:-1]
    for key, value in zip(*_members(parent.json), strict=True):
        if cancelled():
            return
        named = isinstance(key, str) and needle in key.casefold()
        if named or escaped in str(value, "utf-8", "replace").casefold():
            path = f"{parent.label}{SEPARATOR}{key}" if parent.label else str(key)
            yield named, Value(path, value, parent.top_key or str(key))


def _members(json: Raw) -> tuple[_Keys, list[Raw]]:
    values: list[Raw] = []
    if _head(json, 1) == b"[":
        for items in _batches(json, _decode_array):
            values += items
        return range(len(values)), values
    keys: list[str] = []
    for members in _batches(json, _decode_object):
        keys += members
        values += members.values()
    return keys, values


def _batches(json: Raw, decode: Callable[[Raw | bytes], T]) -> Iterator[T]:
    """Decode a container in pieces, since a million members at once stall the window too.

    A piece that ends at a comma decodes only if that comma lies between two members.
    """
    data = memoryview(json)
    start, size = 1, _BATCH_BYTES
    while comma := _COMMA.search(data, start + size):
        try:
            batch = decode(b"".join((data[:1], data[start : comma.start()], data[-1:])))
        except msgspec.DecodeError:
            size = 2 * (comma.end() - start)
        else:
            yield batch
            start, size = comma.end(), _BATCH_BYTES
    yield decode(json if start == 1 else b"".join((data[:1], data[start:])))


def _head(json: Raw, size: int) -> bytes:
    return bytes(memoryview(json)[:size])


def _beginning(json: Raw, size: int) -> str:
    """A string is given as its text, and any other value as JSON."""
    head = _head(json, size).decode(errors="ignore")
    if not head.startswith('"'):
        return head
    closed = len(json) <= size
    # A cut may fall inside an escape, of which the longest is a surrogate pair.
    for attempt in [head] if closed else [f'{head[: len(head) - n]}"' for n in range(12)]:
        try:
            return msgspec.json.decode(attempt, type=str)
        except msgspec.DecodeError:
            continue
    return head
