"""Ways to fill a real index, and to look into its files."""

import hashlib
from contextlib import closing

from backscroll.storage import folders
from backscroll_scanner.index import chunks
from backscroll_scanner.index.batch import Batch
from backscroll_scanner.index.connection import connect
from backscroll_scanner.index.reader import IndexReader
from backscroll_scanner.index.search import Searcher
from backscroll_scanner.index.store import VERSION, Store
from backscroll_scanner.index.writer import Ticket, Writer
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.outline import marks_of
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.source import Access

ORIGIN = Origin(None, "codex", "/home/dev/.codex")


def thread_named(name="0", **fields):
    usual = {"origin": ORIGIN, "title": "", "started_at": 1, "updated_at": 1, "modified_at": 1}
    return Thread(name, name, file="", **usual | fields)


def batch_of(name, events, edits=(), first=None, **fields):
    """Without `first`, it begins its thread."""
    return Batch(
        restart=first is None,
        edits=list(edits),
        chunks=chunks.pack(events, first or 0),
        marks=marks_of(events),
        cursor=b"cursor",
        thread=thread_named(name, events=(first or 0) + len(events), **fields),
        problems=[],
        bytes_read=0,
        final=True,
    )


def noise(size, seed=""):
    """Text that compresses badly, and is the same each time."""
    return hashlib.shake_128(str(seed).encode()).hexdigest(size // 2)


def index_path():
    return Store(folders.cache_folder()).path


def stored_bytes():
    return b"".join(path.read_bytes() for path in folders.cache_folder().iterdir())


def run_sql(statement):
    """Past the store's checks, but with sound checksums."""
    with closing(connect(index_path(), "", VERSION)) as db:
        return db.execute(statement).fetchall()


class Index:
    """Takes events as a worker would hand them over."""

    def __init__(self, folder):
        self.store = Store(folder)
        self.writer, self.view = Writer(self.store), IndexReader(self.store)
        self.searcher = Searcher(self.store)
        self.root = self.writer.root(ORIGIN, Access.LOCAL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close()

    def ticket(self, name):
        self.writer.begin(ticket := Ticket(self.root, Entry(name), b"stamp", "recipe"))
        return ticket

    def write(self, name, events=(), edits=(), *, restart=False, ticket=None, **fields):
        before = None if restart else self.threads().get(name)
        batch = batch_of(name, events, edits, before and before.events, **fields)
        return self.writer.commit([(ticket or self.ticket(name), batch)])[0]

    def drop(self, *names):
        self.writer.drop(self.root, names)

    def threads(self):
        return {thread.id: thread for thread in self.view.threads()}

    def rows_in(self, table):
        with self.store.reading() as db:
            return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
