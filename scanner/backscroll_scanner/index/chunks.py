"""Events are stored in compressed chunks, which serve the transcript and search alike."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import zstandard
from msgspec import Struct

from backscroll_scanner.index.text import fold, texts_of
from backscroll_scanner.model import Event

CHUNK_CHARACTERS = 18 * 1024

_EVENT_OVERHEAD = 60
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[Event]).decode


class Chunk(Struct, frozen=True, array_like=True):
    first: int
    count: int
    weight: int
    data: bytes
    signatures: bytes


def pack(events: Sequence[Event], first: int) -> list[Chunk]:
    from backscroll_scanner.index import grams  # numpy is slow to import

    packer = zstandard.ZstdCompressor(level=1, write_checksum=True)
    chunks = []
    for group, weight in _groups(events):
        folded = folded_text(group).encode()
        data = packer.compress(_encode(group))
        chunks.append(Chunk(first, len(group), weight, data, grams.signatures(folded)))
        first += len(group)
    return chunks


def unpack(data: bytes) -> list[Event]:
    return _decode(zstandard.decompress(data))


def folded_text(events: Iterable[Event]) -> str:
    # Folding is many times faster on ASCII, so one wide character must not widen all the rest.
    return "\0".join([fold(text) for event in events for text in texts_of(event) if text])


def _groups(events: Sequence[Event]) -> Iterator[tuple[list[Event], int]]:
    group: list[Event] = []
    total = 0
    for event in events:
        weight = _EVENT_OVERHEAD + len(event.text) + len(event.input) + len(event.output)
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
