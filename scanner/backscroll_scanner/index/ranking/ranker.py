"""Puts the matches in order: by id, as pasted, by score, and then every other exact match."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from statistics import fmean

from msgspec.structs import replace

from backscroll_scanner.index.matching import Hit, Matcher, snippet
from backscroll_scanner.index.query import Word
from backscroll_scanner.index.ranking.passages import PassageReader, Reading
from backscroll_scanner.index.ranking.pasted import copied_from
from backscroll_scanner.index.ranking.request import Request
from backscroll_scanner.index.ranking.shortlist import Shortlist
from backscroll_scanner.index.ranking.terms import Lexicon
from backscroll_scanner.index.text import Part
from backscroll_scanner.model import Thread

_THREADS_READ = range(20, 50)
_CHUNKS_READ = 2  # of each
_LEAST_SHARE = 0.6  # of the best rough score, to be read after the first few
_TITLE_SHARE = 0.15
_START_OF_AN_ID = re.compile(r"(?=.*[\d_-])\S{4,}|\S{8,}")  # so that "cafe" stays a word


class Ranker:
    def __init__(self, matcher: Matcher, request: Request) -> None:
        self._matcher = matcher
        self._request = request
        lexicon = Lexicon(matcher)
        self._terms = [term for typed in request.terms for term in lexicon.terms_for(typed)]
        self._reader = PassageReader(request, self._terms, lexicon.stem)

    def hits(self, admitted: Sequence[Thread], unfiltered: Sequence[Thread]) -> Iterator[Hit]:
        matcher, request = self._matcher, self._request
        shortlist = Shortlist(self._terms, admitted, matcher.labels, is_code=request.is_code)
        seen: set[int] = set()
        unseen = (thread for thread in shortlist.threads if thread.row not in seen)
        for hit in chain(
            self._by_id(admitted),
            self._as_pasted(shortlist.threads, unfiltered),
            self._by_score(shortlist),
            matcher.hits(unseen, request.loose + request.strict),
        ):
            if matcher.cancelled():
                return
            if hit.thread.row not in seen:
                seen.add(hit.thread.row)
                yield hit

    def _by_id(self, threads: Sequence[Thread]) -> Iterator[Hit]:
        starts = tuple(w.text for w in self._request.loose if _START_OF_AN_ID.fullmatch(w.text))
        named = (t for t in threads if t.id.lower().startswith(starts) or t.key in starts)
        for hit in self._matcher.hits(named if starts else (), self._request.strict):
            yield Hit(hit.thread, None, hit.thread.id)

    def _as_pasted(self, admitted: Sequence[Thread], unfiltered: Sequence[Thread]) -> Iterator[Hit]:
        request = self._request
        if request.pasted:
            if request.pasted != request.phrase:
                yield from copied_from(self._matcher, request.pasted, unfiltered, frozenset())
            files = [word for word in request.strict if Part.CHANGED_FILE in word.parts]
            for hit in copied_from(self._matcher, request.phrase, admitted, request.parts):
                if self._matcher.satisfies(hit.thread, files):
                    yield hit

    def _by_score(self, shortlist: Shortlist) -> Iterator[Hit]:
        matcher, reader = self._matcher, self._reader
        readings = [
            (
                thread,
                reader.read(thread, matcher.events_in(shortlist.best_chunks(thread, _CHUNKS_READ))),
            )
            for thread in self._worth_reading(shortlist)
        ]
        readings = [(thread, reading) for thread, reading in readings if reading.occurrences]
        scores = self._scores([reading for _, reading in readings]) if readings else []
        order = sorted(range(len(readings)), key=lambda n: (-scores[n], -readings[n][0].updated_at))
        for thread, reading in map(readings.__getitem__, order):
            is_exact = matcher.satisfies(thread, self._not_met_in(reading))
            if is_exact or self._is_close(reading):
                yield replace(self._hit(thread, reading), exact=is_exact)

    def _not_met_in(self, reading: Reading) -> list[Word]:
        met = {each.word for each in reading.occurrences}
        return [word for word in self._request.loose if word.text not in met]

    def _worth_reading(self, shortlist: Shortlist) -> Iterator[Thread]:
        promising = takewhile(shortlist.score, shortlist.threads)
        least = 0.0
        for number, hit in enumerate(self._matcher.hits(promising, self._request.strict)):
            least = least or _LEAST_SHARE * shortlist.score(hit.thread)
            is_poor = number >= _THREADS_READ.start and shortlist.score(hit.thread) < least
            if is_poor or number >= _THREADS_READ.stop:
                return
            yield hit.thread

    def _scores(self, readings: list[Reading]) -> list[float]:
        """Add the best passage's score to that of all that was read, each scaled to its best."""
        usual = fmean(reading.length for reading in readings) or 1
        wholes = [
            self._reader.score(each.occurrences, min(2, max(0.5, each.length / usual)))
            for each in readings
        ]
        best_passage, best_whole = max(each.passage_score for each in readings), max(wholes)
        return [
            (each.passage_score + _TITLE_SHARE * each.title_score) / best_passage
            + whole / best_whole
            for each, whole in zip(readings, wholes, strict=True)
        ]

    def _is_close(self, reading: Reading) -> bool:
        """Of one or two words it has all, and of more at least two and a third."""
        asked = len(self._request.terms)
        found = len({self._terms[each.term].typed for each in reading.occurrences})
        return found >= min(asked, 2) and found >= asked / 3

    def _hit(self, thread: Thread, reading: Reading) -> Hit:
        terms = self._terms
        most_telling = max(reading.passage, key=lambda each: each.weight * terms[each.term].rarity)
        near = (each for each in reading.passage if each.text is most_telling.text)
        at = min(each.at for each in near if each.at >= most_telling.at - 40)
        best_first = sorted(reading.occurrences, key=lambda each: -each.weight)
        found_as = {terms[each.term].typed: each.word for each in reversed(best_first)}
        as_typed = {each.word for each in best_first}
        return Hit(
            thread,
            most_telling.position,
            snippet(most_telling.text, at),
            words=tuple(dict.fromkeys(each.word for each in best_first)),
            taken_for=tuple(pair for pair in found_as.items() if pair[0] not in as_typed),
        )
