"""Flips single bits in an index, and sorts what it answers then.

python -m tests.support.bit_flips 600
"""

import random
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from backscroll_scanner.index.layout import SEGMENT_SLOTS
from backscroll_scanner.index.query import parse
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.index.search import Searcher
from backscroll_scanner.index.store import IndexDamaged, Store
from backscroll_scanner.model import Event, Kind
from tests.support.indexing import Index, noise

PAGE = 4096
NAMES = [f"thread-{number}" for number in range(8)]


def fill(folder, names, chunks=1):
    with Index(folder) as index:
        for name in names:
            pairs = (
                (Event(Kind.USER, noise(40, (name, n))), Event(Kind.CONTEXT, " " * 20_000))
                for n in range(chunks)
            )
            index.write(name, [event for pair in pairs for event in pair], branch=f"fix/{name}")
        index.writer.tidy()
    return index.store.path


def answers(folder):
    with closing(Store(folder)) as store:
        reader, searcher = IndexReader(store), Searcher(store)
        threads = reader.threads()
        queries = [parse(noise(40, (name, 0))) for name in NAMES]
        hits = [list(searcher.search(threads, query.words)) for query in queries]
        return threads, hits, [reader.events(thread) for thread in threads]


def outcomes(folder, flips, chance):
    path = fill(folder, NAMES, SEGMENT_SLOTS // len(NAMES) + 1)
    sound, right = path.read_bytes(), answers(folder)
    # Most pages are signatures, so half of the flips go to those that hold threads and events.
    pages = range(0, len(sound), PAGE)
    telling = [
        at for at in pages if b"thread" in sound[at : at + PAGE] or b"user" in sound[at : at + PAGE]
    ]
    counts = Counter()
    for flip in range(flips):
        damaged = bytearray(sound)
        damaged[chance.choice(telling if flip % 2 else pages) + chance.randrange(PAGE)] ^= (
            1 << chance.randrange(8)
        )
        path.write_bytes(damaged)
        try:
            counts["harmless" if answers(folder) == right else "wrong"] += 1
        except IndexDamaged:
            counts["noticed"] += 1
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = outcomes(Path(scratch), int(sys.argv[1]), random.Random(0))
    print(dict(counts))
    sys.exit(bool(counts["wrong"]))
