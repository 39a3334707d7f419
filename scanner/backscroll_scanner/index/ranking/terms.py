"""Looks a query's words up: how rare each is, where it may be, and what a typo stands for."""

import math
import re
import string

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backscroll_scanner.index import words
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Matcher
from backscroll_scanner.index.ranking.request import UNSPACED
from backscroll_scanner.index.text import texts_of

Rows = NDArray[np.int64]  # as the word index names chunks

_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_SHORTEST_ROOT = 3
_TYPO_LENGTHS = range(4, 25)
_MOST_CORRECTIONS = 2
_CHUNKS_GLANCED_AT = 24
_NO_ROWS = np.empty(0, np.int64)


class Term(Struct, frozen=True):
    typed: str
    word: str  # differs if it is a correction
    stem: str  # empty if the word has no other forms, and no ends to be a whole word between
    root: str  # what all its forms begin with
    rarity: float
    said: Rows
    ran: Rows
    anywhere: Rows  # some of these do not have it


class Lexicon:
    def __init__(self, matcher: Matcher) -> None:
        self.stem = words.Stemmer(matcher.db)
        self._matcher = matcher
        self._chunks = matcher.db.execute("SELECT count(*) FROM chunks").get

    def terms_for(self, typed: str) -> list[Term]:
        """Give the word itself and, if no thread has it, what it may be a typo of."""
        term = self._term(typed, typed)
        may_be_typo = term.stem and typed.isalpha() and len(typed) in _TYPO_LENGTHS
        if len(term.said) or len(term.ran) or not may_be_typo or self._glance(typed, {typed}):
            return [term]
        return [term, *(self._term(typed, word) for word in self._corrections(typed))]

    def _term(self, typed: str, word: str) -> Term:
        stem = "" if _IS_UNSPACED.match(word) else self.stem(word)
        root = stem if word.startswith(stem) else stem[:-1]  # as in happy and happi
        root = (
            root
            if len(root) >= _SHORTEST_ROOT and word.startswith(root)
            else word[: len(stem) or None]
        )
        said, ran = (self._rows(word, column) if stem else _NO_ROWS for column in ("said", "ran"))
        # A short root would pass most signatures.
        sought = root if len(root) > _SHORTEST_ROOT + 1 else word
        candidates = self._matcher.signatures.candidates(sought)
        owners = candidates.owners if candidates else np.empty((0, 2), np.int64)
        anywhere = owners[:, 1] << words.THREAD_BITS | owners[:, 0]
        count = min(self._chunks, len(said) + len(ran) or len(anywhere))
        rarity = math.log(1 + (self._chunks - count + 0.5) / (count + 0.5))
        return Term(typed, word, stem, root, rarity, said, ran, anywhere)

    def _rows(self, word: str, column: str) -> Rows:
        listed = words.rows_with(self._matcher.db, word, column)
        return np.fromstring(listed, dtype=np.int64, sep=",") if listed else _NO_ROWS

    def _corrections(self, typed: str) -> list[str]:
        """Few words are a swap or a letter less away, so those are tried first."""
        variants: set[str] = set()
        for slips in (_swapped_or_doubled(typed), _dropped_or_replaced(typed)):
            by_stem = {self.stem(variant): variant for variant in slips}
            if counts := words.frequencies(self._matcher.db, filter(None, by_stem)):
                commonest = sorted(counts, key=lambda stem: -counts[stem])
                return [by_stem[stem] for stem in commonest[:_MOST_CORRECTIONS]]
            variants.update(slips)
        end = max(_SHORTEST_ROOT, len(typed) // 2 - 1)  # one end is left whole by any slip
        found = self._glance(typed[:end], variants) or self._glance(typed[-end:], variants)
        return sorted(found)[:_MOST_CORRECTIONS]

    def _glance(self, piece: str, wanted: set[str]) -> set[str]:
        """Look for words in the newest chunks with a piece of them, since output has no index."""
        candidates = self._matcher.signatures.candidates(piece)
        newest = np.unique(candidates.owners[:, 1])[::-1].tolist() if candidates else []
        around = re.compile(re.escape(piece) if piece in wanted else r"[^\W_]+")
        for _, event in self._matcher.events_in(newest[:_CHUNKS_GLANCED_AT], piece):
            for text in map(fold, texts_of(event)):
                if piece in text and (found := wanted.intersection(around.findall(text))):
                    return found
        return set()


def _swapped_or_doubled(word: str) -> list[str]:
    swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
    return [*(word[:n] + word[n + 1 :] for n in range(len(word))), *swapped]


def _dropped_or_replaced(word: str) -> list[str]:
    letters = string.ascii_lowercase
    if not word.isascii():  # an alphabet lies together in Unicode
        middle = ord(max(word))
        letters += "".join(filter(str.islower, map(chr, range(middle - 32, middle + 32))))
    return [
        word[:n] + letter + word[n + replaced :]
        for replaced in (1, 0)
        for n in range(len(word) + 1)
        for letter in letters
    ]
