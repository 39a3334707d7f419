"""Orders threads roughly, by which terms their chunks may have. No chunk is read for this."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backscroll_scanner.index.matching import Labels
from backscroll_scanner.index.ranking.terms import Rows, Term
from backscroll_scanner.index.words import THREAD_BITS
from backscroll_scanner.model import Thread

_SAID, _RAN, _ANYWHERE, _LABEL = 1.0, 0.5, 0.25, 0.7
_FURTHER_CHUNKS = 0.15  # the share by which a thread's second best chunk counts
_CHUNK_BITS = 63 - THREAD_BITS

Scores = NDArray[np.float64]


class Shortlist:
    def __init__(
        self, terms: Sequence[Term], threads: Sequence[Thread], labels: Labels, *, is_code: bool
    ) -> None:
        self._keys, self._chunk_scores = _scored_chunks(terms, is_code)
        rows = np.array([thread.row for thread in threads], dtype=np.int64)
        self._scores = _by_thread(self._keys >> _CHUNK_BITS, self._chunk_scores, rows)
        folded = list(map(labels, threads))
        for term in terms:
            is_named = np.array([term.root in text for text in folded], dtype=np.bool_)
            self._scores[rows[is_named]] += _LABEL * term.rarity
        order = np.argsort(-self._scores[rows], kind="stable")  # among equals the newest is first
        self.threads = [threads[number] for number in order.tolist()]

    def score(self, thread: Thread) -> float:
        return float(self._scores[thread.row])

    def best_chunks(self, thread: Thread, most: int) -> list[int]:
        first = thread.row << _CHUNK_BITS
        own = slice(*np.searchsorted(self._keys, (first, first + (1 << _CHUNK_BITS) - 1)))
        best = np.argsort(-self._chunk_scores[own], kind="stable")[:most]
        chunks: list[int] = (self._keys[own][best] - first).tolist()
        return chunks


def _scored_chunks(terms: Sequence[Term], is_code: bool) -> tuple[Rows, Scores]:
    """Give the chunks that may have any term, as ascending keys, and a score for each."""
    places = [[_keys_of(rows) for rows in (term.anywhere, term.ran, term.said)] for term in terms]
    keys = np.sort(np.concatenate([found for each in places for found in each]))
    keys = keys[_starts(keys)]  # many times quicker than `np.unique`, which hashes
    scores = np.zeros(len(keys))
    for term, each in zip(terms, places, strict=True):
        weights = np.zeros(len(keys))
        for found, weight in zip(each, (_ANYWHERE, _RAN, _SAID), strict=True):
            weights[np.searchsorted(keys, found)] = _SAID if is_code else weight
        scores += term.rarity * weights
    return keys, scores


def _keys_of(rows: Rows) -> Rows:
    """A key is a thread followed by a chunk, so that a thread's chunks lie together."""
    return np.sort((rows & (1 << THREAD_BITS) - 1) << _CHUNK_BITS | rows >> THREAD_BITS)


def _by_thread(owners: Rows, scores: Scores, rows: Rows) -> Scores:
    """Give each thread's score at the place of its row."""
    totals = np.zeros(max(owners.max(initial=0), rows.max(initial=0)) + 1)
    starts = _starts(owners)
    totals[owners[starts]] = np.maximum.reduceat(scores, starts)
    tops = np.flatnonzero(scores == totals[owners])
    others = scores.copy()
    others[tops[_starts(owners[tops])]] = 0
    totals[owners[starts]] += _FURTHER_CHUNKS * np.maximum.reduceat(others, starts)
    return totals


def _starts(ascending: Rows) -> NDArray[np.intp]:
    """Give where each run of equal numbers begins."""
    return np.flatnonzero(np.diff(ascending, prepend=-1))
