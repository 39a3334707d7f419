"""Finds the threads that a command or an error was copied from, however its lines were wrapped."""

import re
from collections.abc import Iterable, Iterator

from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Hit, Matcher, snippet
from backscroll_scanner.index.text import Part, texts_of
from backscroll_scanner.model import Thread

_TOKENS_LOOKED_UP = 4
_MOST_REWRAPPED_CHUNKS = 100


def copied_from(
    matcher: Matcher, text: str, threads: Iterable[Thread], parts: frozenset[Part]
) -> Iterator[Hit]:
    tokens = text.split()
    longest = sorted(tokens, key=len, reverse=True)[:_TOKENS_LOOKED_UP]
    pattern = re.compile(r"\s+".join(map(re.escape, tokens)))
    by_token = [found for token in longest if (found := _chunks_with(matcher, token)) is not None]
    rewrapped = set.intersection(*by_token) if by_token else set()
    chunks = _chunks_with(matcher, text) or set()
    by_thread: dict[int, list[int]] = {}
    for row, chunk in sorted(
        chunks | rewrapped if len(rewrapped) <= _MOST_REWRAPPED_CHUNKS else chunks
    ):
        by_thread.setdefault(row, []).append(chunk)
    for thread in (each for each in threads if each.row in by_thread):
        hits = (
            Hit(thread, position, snippet(each, match.start()), words=(match[0],))
            for position, event in matcher.events_in(by_thread[thread.row], longest[0])
            for each in texts_of(event, parts)
            if (match := pattern.search(fold(each)))
        )
        if hit := next(hits, None):
            yield hit


def _chunks_with(matcher: Matcher, text: str) -> set[tuple[int, int]] | None:
    if (candidates := matcher.signatures.candidates(text)) is None:
        return None
    return set(zip(*candidates.owners.T.tolist(), strict=True))
