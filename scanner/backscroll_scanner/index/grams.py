"""Gram signatures: which pieces of text can hold a substring.

Every window of 3 and of 5 bytes of a piece's folded text is hashed to one of 32,768 bits. A piece
can hold a word only if it has all of the word's bits. Candidates are then checked, so results are
exact. Turned on their side, 1,024 signatures give one 128-byte row for each bit.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

BITS = 1 << 15
SIGNATURE_BYTES = BITS // 8

_PIECE_BYTES = 28 * 1024  # more would fill a signature
_OVERLAP_BYTES = 128  # a word is looked up by this many of its bytes at most
_SHORTEST_BYTES = 3
_MOST_PROBES = 64
_SHIFT = np.uint32(32 - 15)
_TRIPLE = np.uint32(0x9E3779 << 8)
_FIVE = np.uint32(0x85EBCA6B)

Bytes = NDArray[np.uint8]


def signatures(folded: bytes) -> bytes:
    """Give one signature for each overlapping piece of the text, joined."""
    spread = max(1, len(folded) - _OVERLAP_BYTES)
    step = -(-spread // -(-spread // _PIECE_BYTES))
    pieces = (folded[at : at + step + _OVERLAP_BYTES] for at in range(0, spread, step))
    return b"".join(_signature(piece) for piece in pieces if len(piece) >= _SHORTEST_BYTES)


def probes(folded: bytes) -> list[int]:
    """Give the bits that a word needs, the most telling first. A very short one needs none."""
    if len(folded) < _SHORTEST_BYTES:
        return []
    windows = reversed(list(_hashes(folded[:_OVERLAP_BYTES])))
    bits = [bit for hashes in windows for bit in hashes.tolist()]
    bits = list(dict.fromkeys(bits))
    return bits[:: -(-len(bits) // _MOST_PROBES)]


def transposed(matrix: Bytes) -> Bytes:
    """Transpose a matrix of bits whose sides are multiples of eight, in 8 by 8 blocks."""
    rows, width = matrix.shape
    blocks = matrix.reshape(rows // 8, 8, width).transpose(2, 0, 1).copy().view("<u8")
    for distance, mask in ((7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0xF0F0F0F0)):
        shift = np.uint64(distance)
        swapped = (blocks ^ (blocks >> shift)) & np.uint64(mask)
        blocks ^= swapped ^ (swapped << shift)
    return blocks.view(np.uint8).transpose(0, 2, 1).reshape(width * 8, rows // 8)


def _signature(piece: bytes) -> bytes:
    bits = np.zeros(BITS, dtype=np.bool_)
    for hashes in _hashes(piece):
        bits[hashes.astype(np.intp)] = True
    return np.packbits(bits, bitorder="little").tobytes()


def _hashes(text: bytes) -> Iterator[NDArray[np.uint32]]:
    size = len(text) - 2
    # The four bytes from each position on, as one number. Multiplying shifts the fourth out.
    triples = np.ndarray((size,), dtype="<u4", buffer=text + b"\0", strides=(1,)).copy()
    triples *= _TRIPLE
    yield triples >> _SHIFT
    if size > 2:
        fives = triples[:-2] * _FIVE
        fives += triples[2:]
        fives >>= _SHIFT
        yield fives
