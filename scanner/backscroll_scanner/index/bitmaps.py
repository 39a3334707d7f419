"""Stores gram signatures, and finds the chunks that can hold a word."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from backscroll_scanner.index import grams
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.index.layout import BITS, SEGMENT_SLOTS, SIGNATURE_BYTES

_ROW_BYTES = SEGMENT_SLOTS // 8
_BAND_ROWS = 31  # as many as fit in one database page
_BANDS = ceil(BITS / _BAND_ROWS)

Signed = tuple[int, int, bytes]  # thread, chunk and signatures
Owners = NDArray[np.int64]  # a (thread, chunk) pair for each signature


def add(db: Connection, chunks: Iterable[Signed]) -> None:
    """Signatures that do not fill a segment stay unsealed until they do."""
    size = SIGNATURE_BYTES
    rows = [
        (thread, chunk, signatures[at : at + size])
        for thread, chunk, signatures in chunks
        for at in range(0, len(signatures), size)
    ]
    while len(rows) >= SEGMENT_SLOTS:
        _seal(db, rows[:SEGMENT_SLOTS])
        del rows[:SEGMENT_SLOTS]
    unsealed = db.execute("SELECT count(*) FROM unsealed").get
    if unsealed + len(rows) >= SEGMENT_SLOTS:
        rows[:0] = db.execute("SELECT thread, chunk, bits FROM unsealed")
        db.execute("DELETE FROM unsealed")
        _seal(db, rows[:SEGMENT_SLOTS])
        del rows[:SEGMENT_SLOTS]
    db.executemany("INSERT INTO unsealed (thread, chunk, bits) VALUES (?, ?, ?)", rows)


def _seal(db: Connection, rows: list[Signed]) -> None:
    owners = np.array([row[:2] for row in rows], dtype=np.int64)
    matrix = _matrix([row[2] for row in rows], SIGNATURE_BYTES)
    turned, size = grams.transposed(matrix).ravel().data, _BAND_ROWS * _ROW_BYTES
    query = "INSERT INTO segments (owners) VALUES (?) RETURNING id"
    segment = db.execute(query, (owners.tobytes(),)).get
    bands = ((segment * _BANDS + n, turned[n * size : (n + 1) * size]) for n in range(_BANDS))
    db.executemany("INSERT INTO bands VALUES (?, ?)", bands)


def sweep_one(db: Connection) -> bool:
    """Take apart one segment that is largely of deleted chunks. Return whether there was one."""
    live = np.fromiter((row[0] for row in db.execute("SELECT id FROM chunks")), dtype=np.int64)
    for segment, owners in _segments(db):
        alive = np.isin(owners[:, 1], live)
        if alive.mean() >= 0.75:
            continue
        span = (segment * _BANDS, (segment + 1) * _BANDS - 1)
        bands = db.execute("SELECT bits FROM bands WHERE id BETWEEN ? AND ? ORDER BY id", span)
        matrix = grams.transposed(_matrix([row[0] for row in bands], _ROW_BYTES))
        db.execute("DELETE FROM bands WHERE id BETWEEN ? AND ?", span)
        db.execute("DELETE FROM segments WHERE id = ?", (segment,))
        kept = zip(owners[alive].tolist(), matrix[alive], strict=True)
        add(db, ((thread, chunk, bits.tobytes()) for (thread, chunk), bits in kept))
        return True
    return False


class Candidates:
    """The chunks, by thread, that can hold a word. Some may have been deleted since."""

    def __init__(self, owners: Owners) -> None:
        self.owners = owners

    def __and__(self, other: "Candidates") -> "Candidates":
        return Candidates(self.owners[np.isin(self.owners[:, 1], other.owners[:, 1])])

    def __or__(self, other: "Candidates") -> "Candidates":
        return Candidates(np.concatenate([self.owners, other.owners]))

    @cached_property
    def threads(self) -> set[int]:
        return set(np.flatnonzero(np.bincount(self.owners[:, 0])).tolist())

    def of(self, thread: int) -> list[int]:
        threads, chunks = self._by_thread
        return sorted(set(chunks[bisect_left(threads, thread) : bisect_right(threads, thread)]))

    @cached_property
    def _by_thread(self) -> tuple[memoryview, memoryview]:
        """As plain memory, since numpy would let go of the interpreter for each small lookup."""
        order = np.argsort(self.owners[:, 0], kind="stable")
        return self.owners[order, 0].data, self.owners[order, 1].data


class Catalogue:
    """Whose signatures lie where, in one thread or in all. It holds until the index changes."""

    def __init__(self, db: Connection, thread: int | None = None) -> None:
        self.segments = {
            id: each for id, each in _segments(db) if thread is None or thread in each[:, 0]
        }
        query = "SELECT thread, chunk, bits FROM unsealed WHERE thread = coalesce(?, thread)"
        rows: list[Signed] = list(db.execute(query, (thread,)))
        self._owners = np.array([row[:2] for row in rows], dtype=np.int64).reshape(-1, 2)
        self._unsealed = _matrix([row[2] for row in rows], SIGNATURE_BYTES)

    def unsealed_with(self, probes: list[int]) -> Owners:
        places, bits = np.divmod(probes, 8)
        return self._owners[np.flatnonzero((self._unsealed[:, places] >> bits & 1).all(axis=1))]


class Signatures:
    """Looks words up for one search."""

    def __init__(self, db: Connection, catalogue: Catalogue) -> None:
        self._db = db
        self._catalogue = catalogue
        self._known: dict[str, Candidates | None] = {}

    def candidates(self, word: str) -> Candidates | None:
        """Take a folded word. None means that any chunk can hold it."""
        if word not in self._known:
            probes = grams.probes(word.encode(errors="replace"))
            self._known[word] = self._look_up(probes) if probes else None
        return self._known[word]

    def _look_up(self, probes: list[int]) -> Candidates:
        segments = self._catalogue.segments
        found = [
            segments[segment][np.unpackbits(slots, bitorder="little").view(np.bool_)]
            for segment, slots in _slots_with(self._db, probes, list(segments))
        ]
        return Candidates(np.concatenate([*found, self._catalogue.unsealed_with(probes)]))


def _slots_with(
    db: Connection, probes: list[int], segments: list[int]
) -> Iterable[tuple[int, grams.Bytes]]:
    """Give the segments in which some signatures have all the bits, and a bit for each slot."""
    alive = np.array(segments, dtype=np.int64)
    slots = np.full((len(alive), _ROW_BYTES), 0xFF, dtype=np.uint8)
    for bit in probes:
        if not len(alive):
            break
        band, row = divmod(bit, _BAND_ROWS)
        bands = ",".join(map(str, (alive * _BANDS + band).tolist()))
        query = f"SELECT substr(bits, ?, ?) FROM bands WHERE id IN ({bands}) ORDER BY id"
        rows = db.execute(query, (row * _ROW_BYTES + 1, _ROW_BYTES))
        slots &= _matrix([bits for (bits,) in rows], _ROW_BYTES)
        left = slots.any(axis=1)
        alive, slots = alive[left], slots[left]
    return zip(alive.tolist(), slots, strict=True)


def _segments(db: Connection) -> list[tuple[int, Owners]]:
    rows = db.execute("SELECT id, owners FROM segments ORDER BY id")
    return [(id, np.frombuffer(owners, dtype=np.int64).reshape(-1, 2)) for id, owners in rows]


def _matrix(blobs: list[bytes], width: int) -> grams.Bytes:
    return np.frombuffer(b"".join(blobs), dtype=np.uint8).reshape(-1, width)
