"""No query is an error, and a word is marked where it stands."""

from backscroll_scanner.index.folding import spans
from backscroll_scanner.index.query import FILTERS, parse, tokenize
from tests.support.indexing import thread_named

THREADS = [thread_named(cwd="/w/shop", branch="fix/a", tags=("x",)), thread_named()]


def seeds():
    values = ('="a ""b"', "~/x,failed", "2026-10-01T14:00+02:00", "3d")
    yield from (f"-{name}:{value} Straße".encode() for name in FILTERS for value in values)


def run(data):
    text = data.decode(errors="surrogateescape")
    query = parse(text)
    for each in query.filters:
        each.admitted(THREADS)
    for token in tokenize(text):
        str(token)
    for start, stop in spans(text, (word.text for word in query.words)):
        assert 0 <= start < stop <= len(text)
