"""Reads a few chunks of a thread closely: which terms are there, as what, and how near together.

Scores follow BM25. Only those chunks count, so a long thread gains nothing by its vocabulary.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from backscroll_scanner.index.folding import fold, without_colours
from backscroll_scanner.index.ranking.request import Request
from backscroll_scanner.index.ranking.terms import Term
from backscroll_scanner.index.text import texts_of
from backscroll_scanner.model import Event, Kind, Thread

# What a word is worth by where it is, and by how well it fits.
_SPOKEN = {Kind.USER: 1.0, Kind.ASSISTANT: 1.0}
_TITLE, _INPUT, _ELSEWHERE = 1.0, 0.5, 0.35
_OTHER_FORM, _START_OF_A_WORD, _INSIDE_A_WORD = 0.95, 0.4, 0.2
_PHRASE = 0.3  # added where the words stand as typed

_SATURATION = 0.9
_HALF_PASSAGE = 500  # characters
_MOST_LOOKS = {True: 12, False: 3}  # for each term in one text, by whether that was spoken
_REST_OF_WORD = re.compile(r"(?<=[A-Z])[A-Z]+(?![a-z])|[^\W_A-Z]*")


class Occurrence(Struct, frozen=True, gc=False):
    term: int
    weight: float
    word: str
    position: int | None  # None in the thread's title, branch or tags
    text: str
    at: int  # in the folded text
    in_phrase: bool  # the text has all the words, as they were typed


class Reading(Struct):
    """What was found in one thread."""

    occurrences: list[Occurrence] = []
    passage: list[Occurrence] = []
    passage_score: float = 0.0
    title_score: float = 0.0
    length: int = 0  # of what was spoken in the chunks


class PassageReader:
    def __init__(self, request: Request, terms: Sequence[Term], stem: Callable[[str], str]) -> None:
        self._request = request
        self._terms = terms
        self._stem = stem
        self._phrase = request.phrase if len(request.terms) > 1 else None

    def read(self, thread: Thread, events: Iterable[tuple[int, Event]]) -> Reading:
        reading = Reading()
        # Half passages, numbered so that a reply follows its prompt whatever ran between them.
        halves: dict[tuple[bool, int], list[Occurrence]] = {}
        parts = self._request.parts
        ends = {True: 0, False: 0}
        for position, event in events:
            is_spoken = event.kind in _SPOKEN
            for text in filter(None, texts_of(event, parts)):
                weight = _SPOKEN.get(event.kind) or (_INPUT if text is event.input else _ELSEWHERE)
                weight = 1.0 if self._request.is_code else weight
                for found in self._occurrences(text, weight, position, is_spoken):
                    key = (is_spoken, ends[is_spoken] + found.at // _HALF_PASSAGE)
                    halves.setdefault(key, []).append(found)
                    reading.occurrences.append(found)
                ends[is_spoken] += len(text) // _HALF_PASSAGE + 1
                reading.length += len(text) * is_spoken
        for (is_spoken, number), half in halves.items():
            passage = half + halves.get((is_spoken, number + 1), [])
            if (score := self._passage_score(passage)) > reading.passage_score:
                reading.passage, reading.passage_score = passage, score
        if not parts:
            labels = "\n".join((thread.title, thread.current_branch or "", *thread.tags))
            named = self._occurrences(labels, _TITLE, None, True)
            reading.title_score = self._passage_score(named)
            reading.passage_score = max(reading.passage_score, reading.title_score)
            reading.passage = reading.passage or named
            reading.occurrences += named
        return reading

    def score(self, occurrences: Iterable[Occurrence], length_ratio: float = 1.0) -> float:
        """Repeats add less and less, and never lift a word in an output to one that was spoken."""
        weights: dict[int, list[float]] = {}
        for found in occurrences:
            weights.setdefault(found.term, []).append(found.weight)
        damping = _SATURATION * (0.4 + 0.6 * length_ratio)
        by_typed: dict[str, float] = {}
        for number, found_as in weights.items():
            term, best = self._terms[number], max(found_as)
            count = sum(found_as) / best
            score = term.rarity * best * count * (_SATURATION + 1) / (count + damping)
            by_typed[term.typed] = max(score, by_typed.get(term.typed, 0))
        return sum(by_typed.values())

    def _passage_score(self, passage: list[Occurrence]) -> float:
        return self.score(passage) * (1 + _PHRASE * bool(passage and passage[0].in_phrase))

    def _occurrences(
        self, text: str, weight: float, position: int | None, is_spoken: bool
    ) -> list[Occurrence]:
        folded = fold(text)
        present = [number for number, term in enumerate(self._terms) if term.root in folded]
        if not present:
            return []
        text = without_colours(text)
        cased = text if len(text) == len(folded) else folded  # so that humps show
        in_phrase = self._phrase is not None and self._phrase in folded
        found = []
        for number in present:
            term, at = self._terms[number], -1
            for _ in range(_MOST_LOOKS[is_spoken]):
                if (at := folded.find(term.root, at + 1)) < 0:
                    break
                fit, word = self._fit(term, cased, folded, at)
                if fit:
                    found.append(
                        Occurrence(number, weight * fit, word, position, text, at, in_phrase)
                    )
        return found

    def _fit(self, term: Term, cased: str, folded: str, at: int) -> tuple[float, str]:
        if not term.stem:
            return 1.0, term.word
        before = cased[at - 1] if at else " "
        is_start = (
            not before.isalnum()
            or before > "\u0dff"
            or (cased[at].isupper() and not before.isupper())
        )
        rest = _REST_OF_WORD.match(cased, at + len(term.root))
        word = folded[at : rest.end() if rest else at]
        if is_start and word == term.word:
            return 1.0, word
        if is_start and len(word) < 40 and self._stem(word) == term.stem:
            return _OTHER_FORM, word
        if term.word == term.typed and len(term.word) > 2 and folded.startswith(term.word, at):
            return _START_OF_A_WORD if is_start else _INSIDE_A_WORD, term.word
        return 0.0, ""
