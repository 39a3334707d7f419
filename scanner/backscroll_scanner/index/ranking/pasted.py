"""Finds the threads that a command or an error was copied from, however its lines were wrapped."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_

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
    look_up = matcher.signatures.candidates
    if (chunks := look_up(text)) is None:
        return
    if by_token := list(filter(None, map(look_up, longest))):
        rewrapped = reduce(and_, by_token)
        if len(rewrapped.owners) <= _MOST_REWRAPPED_CHUNKS:
            chunks |= rewrapped
    for thread in (each for each in threads if each.row in chunks.threads):
        hits = (
            Hit(thread, position, snippet(each, match.start()), words=(match[0],))
            for position, event in matcher.events_in(chunks.of(thread.row), longest[0])
            for each in texts_of(event, parts)
            if (match := pattern.search(fold(each)))
        )
        if hit := next(hits, None):
            yield hit
