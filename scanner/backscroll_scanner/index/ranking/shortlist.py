"""Orders threads roughly, by which terms their chunks may have. No chunk is read for this."""

from collections.abc import Sequence

import numpy as np

from backscroll_scanner.index.matching import Labels
from backscroll_scanner.index.ranking.terms import Term
from backscroll_scanner.index.words import THREAD_BITS
from backscroll_scanner.model import Thread

_SAID, _RAN, _ANYWHERE, _LABEL = 1.0, 0.5, 0.25, 0.7
_FURTHER_CHUNKS = 0.15  # the share by which a thread's second best chunk counts


class Shortlist:
    def __init__(
        self, terms: Sequence[Term], threads: Sequence[Thread], labels: Labels, *, is_code: bool
    ) -> None:
        rows = np.unique(
            np.concatenate([rows for t in terms for rows in (t.said, t.ran, t.anywhere)])
        )
        scores = np.zeros(len(rows))
        for term in terms:
            weights = np.zeros(len(rows))
            for found, weight in ((term.anywhere, _ANYWHERE), (term.ran, _RAN), (term.said, _SAID)):
                weights[np.searchsorted(rows, found)] = _SAID if is_code else weight
            scores += term.rarity * weights
        owners = rows & (1 << THREAD_BITS) - 1
        order = np.lexsort((-scores, owners))
        self._owners, self._chunks = owners[order], rows[order] >> THREAD_BITS
        owners, first, counts = np.unique(self._owners, return_index=True, return_counts=True)
        scores = np.append(scores[order], 0)
        totals = scores[first] + _FURTHER_CHUNKS * scores[first + 1] * (counts > 1)
        by_row = dict(zip(owners.tolist(), totals.tolist(), strict=True))
        folded = list(map(labels, threads))
        for term in terms:
            for thread, text in zip(threads, folded, strict=True):
                if term.root in text:
                    by_row[thread.row] = by_row.get(thread.row, 0) + _LABEL * term.rarity
        # The sort is stable, so among equals the newest is first.
        self.threads = sorted(threads, key=lambda thread: -by_row.get(thread.row, 0))
        self._scores = by_row

    def score(self, thread: Thread) -> float:
        return float(self._scores.get(thread.row, 0))

    def best_chunks(self, thread: Thread, most: int) -> list[int]:
        start, stop = np.searchsorted(self._owners, (thread.row, thread.row + 1))
        chunks: list[int] = self._chunks[start : min(stop, start + most)].tolist()
        return chunks
