"""Events are stored in compressed chunks, which serve the transcript and search alike."""

from collections.abc import Iterator, Sequence

import msgspec
import zstandard
from msgspec import Struct

from backscroll_scanner.index.folding import fold, folds_as_ascii
from backscroll_scanner.index.text import texts_of, words_of
from backscroll_scanner.model import Event

CHUNK_CHARACTERS = 18 * 1024

_EVENT_OVERHEAD = 60
_LEVEL = -1  # a third larger than level 1, but search unpacks it over twice as fast
_REPLACEMENT = "\ufffd".encode()  # in a failure's memory, it may stand for other stored bytes
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[Event]).decode


class Chunk(Struct, frozen=True, array_like=True):
    first: int
    count: int
    weight: int
    plain: bool  # see `_folded`
    data: bytes
    signatures: bytes
    words: tuple[str, str]


def pack(events: Sequence[Event], first: int) -> list[Chunk]:
    from backscroll_scanner.index import grams  # numpy is slow to import

    packer = zstandard.ZstdCompressor(level=_LEVEL, write_checksum=True)
    chunks = []
    for group, weight in _groups(events):
        data = packer.compress(_encode(group))  # first, as it leaves each text's UTF-8 at hand
        folded, plain = _folded(group)
        signatures = grams.signatures(folded)
        chunks.append(Chunk(first, len(group), weight, plain, data, signatures, words_of(group)))
        first += len(group)
    return chunks


def unpack(data: bytes) -> list[Event]:
    return _decode(zstandard.decompress(data))


def unpack_if_holding(data: bytes, word: bytes) -> list[Event]:
    """Give a plain chunk's events, or none if its bytes already show that it lacks a word."""
    packed = zstandard.decompress(data)
    return _decode(packed) if word in packed.lower() else []


def _folded(events: Sequence[Event]) -> tuple[bytes, bool]:
    """Give the folded text, and whether it is plain: its stored bytes with A to Z lowered."""
    texts = [text for event in events for text in texts_of(event) if text]
    joined = b"\0".join(map(str.encode, texts))
    is_as_stored = not any(event.failure for event in events) or _REPLACEMENT not in joined
    if is_as_stored and folds_as_ascii(joined):
        return joined.lower(), True
    return "\0".join(map(fold, texts)).encode(), False


def _groups(events: Sequence[Event]) -> Iterator[tuple[list[Event], int]]:
    group: list[Event] = []
    total = 0
    for event in events:
        weight = _EVENT_OVERHEAD + len(event.text) + len(event.input) + len(event.output)
        weight += len(event.steps)
        for change in event.changes:
            weight += len(change.diff)
        if event.failure:
            weight += len(event.failure.memory)
        if group and total + weight > 1.5 * CHUNK_CHARACTERS:
            yield group, total
            group, total = [], 0
        group.append(event)
        if (total := total + weight) >= CHUNK_CHARACTERS:
            yield group, total
            group, total = [], 0
    if group:
        yield group, total
