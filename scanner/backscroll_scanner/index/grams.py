"""Gram signatures: which pieces of text can hold a substring.

Every window of 3, 4 and 6 bytes of a piece's folded text is hashed to a bit. A piece can hold a
word only if it has all of the word's bits. Candidates are then checked, so results are exact.
Turned on their side, 1,024 signatures give one 128-byte row for each bit.
"""

from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray

from backscroll_scanner.index.layout import BITS, HASH_BITS

_PIECE_BYTES = 32 * 1024  # more would fill a signature
_OVERLAP_BYTES = 128  # a word is looked up by this many of its bytes at most
_SHORTEST_BYTES = 3
_MOST_PROBES = 64
_THREE = np.uint32(0x9E3779 << 8)  # multiplying by it shifts the fourth byte out
_FOUR = np.uint32(0x9E3779B1)
_SIX = np.uint32(0x85EBCA6B)
_STRIP_BYTES = 128  # so that the work stays in the processor's cache
_CORNERS = ((1, 0x55), (2, 0x33), (4, 0x0F))

Bytes = NDArray[np.uint8]


def signatures(folded: bytes) -> bytes:
    """Give one signature for each overlapping piece of the text, joined."""
    spread = max(1, len(folded) - _OVERLAP_BYTES)
    step = ceil(spread / ceil(spread / _PIECE_BYTES))  # pieces of equal size
    pieces = (folded[at : at + step + _OVERLAP_BYTES] for at in range(0, spread, step))
    return b"".join(_signature(piece) for piece in pieces if len(piece) >= _SHORTEST_BYTES)


def probes(folded: bytes) -> list[int]:
    """Give the bits that a word needs, the most telling first. A very short one needs none."""
    if len(folded) < _SHORTEST_BYTES:
        return []
    bits = [at + bit for at, hashes in _hashes(folded[:_OVERLAP_BYTES]) for bit in hashes.tolist()]
    bits = list(dict.fromkeys(bits))
    return bits[:: ceil(len(bits) / _MOST_PROBES)]


def transposed(matrix: Bytes) -> Bytes:
    """Transpose a matrix of bits, of a multiple of 8 rows and of 64 columns."""
    rows, width = matrix.shape
    turned = np.empty((width, 8, rows // 8), dtype=np.uint8)
    for at in range(0, width, _STRIP_BYTES):
        strip = matrix[:, at : at + _STRIP_BYTES].copy()
        # Each block of 8 by 8 bits is turned in place, by swapping ever larger corners.
        for distance, mask in _CORNERS:
            pairs = strip.view("<u8").reshape(rows // 8, 4 // distance, 2, distance, -1)
            upper, lower, shift = pairs[:, :, 0], pairs[:, :, 1], np.uint64(distance)
            swapped = ((upper >> shift) ^ lower) & np.uint64(mask * 0x0101010101010101)
            lower ^= swapped
            upper ^= swapped << shift
        turned[at : at + _STRIP_BYTES] = strip.reshape(rows // 8, 8, -1).transpose(2, 1, 0)
    return turned.reshape(width * 8, rows // 8)


def _signature(piece: bytes) -> bytes:
    bits = np.zeros(BITS, dtype=np.bool_)
    for at, hashes in _hashes(piece):
        bits[at:][hashes.astype(np.intp)] = True
    return np.packbits(bits, bitorder="little").tobytes()


def _hashes(text: bytes) -> Iterator[tuple[int, NDArray[np.uint32]]]:
    """Yield, widest window first, where its range of bits starts and its hashes in that range."""
    # The four bytes from each position on, as one number.
    fours = np.ndarray((len(text) - 2,), dtype="<u4", buffer=text + b"\0", strides=(1,)).copy()
    threes = fours * _THREE
    sixes = threes[:-3] * _SIX
    sixes += threes[3:]
    fours *= _FOUR
    start = 0
    for width, hashes in ((6, sixes), (4, fours[:-1]), (3, threes)):
        hashes >>= np.uint32(32 - HASH_BITS[width])  # the upper bits are the well mixed ones
        yield start, hashes
        start += 1 << HASH_BITS[width]
