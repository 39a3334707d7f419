"""Stores gram signatures, and finds the chunks that can hold a word."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from backscroll_scanner.index import grams

SEGMENT_SLOTS = 1024

_ROW_BYTES = SEGMENT_SLOTS // 8
_BAND_ROWS = 31  # as many as fit in one database page
_BANDS = -(-grams.BITS // _BAND_ROWS)
_BYTES_WITH_BIT = [bytes(byte for byte in range(256) if byte >> bit & 1) for bit in range(8)]

Owners = NDArray[np.int64]  # a (thread, chunk) pair for each signature


def add(db: sqlite3.Connection, thread: int, chunk: int, signatures: bytes) -> None:
    size = grams.SIGNATURE_BYTES
    rows = ((thread, chunk, signatures[at : at + size]) for at in range(0, len(signatures), size))
    db.executemany("INSERT INTO loose (thread, chunk, bits) VALUES (?, ?, ?)", rows)


def seal(db: sqlite3.Connection) -> None:
    """Turn loose signatures into segments, as far as they fill one."""
    while db.execute("SELECT count(*) FROM loose").fetchone()[0] >= SEGMENT_SLOTS:
        query = "SELECT id, thread, chunk, bits FROM loose ORDER BY id LIMIT ?"
        rows = db.execute(query, (SEGMENT_SLOTS,)).fetchall()
        owners = np.array([row[1:3] for row in rows], dtype=np.int64)
        matrix = _matrix([row[3] for row in rows], grams.SIGNATURE_BYTES)
        turned, size = grams.transposed(matrix).ravel().data, _BAND_ROWS * _ROW_BYTES
        db.execute("DELETE FROM loose WHERE id <= ?", (rows[-1][0],))
        query = "INSERT INTO segments (owners) VALUES (?) RETURNING id"
        (segment,) = db.execute(query, (owners.tobytes(),)).fetchone()
        bands = ((segment * _BANDS + n, turned[n * size : (n + 1) * size]) for n in range(_BANDS))
        db.executemany("INSERT INTO bands VALUES (?, ?)", bands)


def sweep_one(db: sqlite3.Connection) -> bool:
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
        for (thread, chunk), bits in zip(owners[alive].tolist(), matrix[alive], strict=True):
            add(db, thread, chunk, bits.tobytes())
        seal(db)
        return True
    return False


class Candidates:
    """The chunks, by thread, that can hold a word. Some may have been deleted since."""

    def __init__(self, owners: Owners) -> None:
        owners = owners[np.argsort(owners[:, 0], kind="stable")]
        threads, starts, counts = np.unique(owners[:, 0], return_index=True, return_counts=True)
        spans = zip(starts.tolist(), (starts + counts).tolist(), strict=True)
        self._spans = dict(zip(threads.tolist(), spans, strict=True))
        self._chunks = owners[:, 1]
        self.threads = self._spans.keys()

    def of(self, thread: int) -> list[int]:
        start, stop = self._spans.get(thread, (0, 0))
        return sorted(set(self._chunks[start:stop].tolist()))


def candidates(db: sqlite3.Connection, word: str, thread: int | None = None) -> Candidates | None:
    """Look a folded word up, for one thread or for all. None means that any chunk can hold it."""
    probes = grams.probes(word.encode(errors="replace"))
    if not probes:
        return None
    found = [
        _in_segment(db, segment, owners, probes)
        for segment, owners in _segments(db)
        if thread is None or thread in owners[:, 0]
    ]
    return Candidates(np.concatenate([*found, _in_loose(db, probes, thread)]))


def _in_segment(db: sqlite3.Connection, segment: int, owners: Owners, probes: list[int]) -> Owners:
    slots = (1 << SEGMENT_SLOTS) - 1
    for bit in probes:
        band, row = divmod(bit, _BAND_ROWS)
        query = "SELECT substr(bits, ?, ?) FROM bands WHERE id = ?"
        where = (row * _ROW_BYTES + 1, _ROW_BYTES, segment * _BANDS + band)
        if not (slots := slots & int.from_bytes(db.execute(query, where).fetchone()[0], "little")):
            return owners[:0]
    packed = np.frombuffer(slots.to_bytes(_ROW_BYTES, "little"), dtype=np.uint8)
    return owners[np.flatnonzero(np.unpackbits(packed, bitorder="little"))]


def _in_loose(db: sqlite3.Connection, probes: list[int], thread: int | None) -> Owners:
    # SQL has no bit test on blobs, but it can ask whether a byte is among those with that bit.
    tests = " AND instr(?, substr(bits, ?, 1))" * len(probes)
    values = (value for bit in probes for value in (_BYTES_WITH_BIT[bit % 8], bit // 8 + 1))
    query = f"SELECT thread, chunk FROM loose WHERE thread = coalesce(?, thread){tests}"
    return np.array(db.execute(query, (thread, *values)).fetchall(), dtype=np.int64).reshape(-1, 2)


def _segments(db: sqlite3.Connection) -> list[tuple[int, Owners]]:
    rows = db.execute("SELECT id, owners FROM segments")
    return [(id, np.frombuffer(owners, dtype=np.int64).reshape(-1, 2)) for id, owners in rows]


def _matrix(blobs: list[bytes], width: int) -> grams.Bytes:
    return np.frombuffer(b"".join(blobs), dtype=np.uint8).reshape(-1, width)
