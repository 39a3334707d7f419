"""Reading the index."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from backscroll_scanner.index.store import IndexDamaged, Store, counter
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.index.writer import decode_state
from backscroll_scanner.model import Event, Origin, Problem, Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.source import SourceState

_decode_thread = msgspec.msgpack.Decoder(Thread).decode


class IndexReader:
    """Any thread may call it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows: dict[int, Thread] = {}
        self._listed: list[Thread] = []
        self._seen = (0, 0, 0)  # generation, revision, dropped threads
        self._lock = threading.Lock()

    def threads(self) -> list[Thread]:
        """Give every row, as the same list while nothing changes. Only changed rows are loaded."""
        with self._lock, self._store.reading() as db:
            generation, revision, dropped = self._seen
            now = (self._store.generation, counter(db, "revision"), counter(db, "dropped threads"))
            if now == self._seen:
                return self._listed
            if now[0] != generation:
                self._rows, revision = {}, 0
            if now[2] != dropped and self._rows:
                present = {row[0] for row in db.execute("SELECT id FROM threads")}
                self._rows = {row: thread for row, thread in self._rows.items() if row in present}
            query = "SELECT id, summary FROM threads WHERE revision > ?"
            for row, summary in db.execute(query, (revision,)):
                if summary:
                    self._rows[row] = _decode_thread(summary)
                else:
                    self._rows.pop(row, None)
            self._seen, self._listed = now, list(self._rows.values())
            return self._listed

    def threads_at(self, rows: Iterable[int]) -> dict[int, Thread]:
        """Give those that exist, without loading any other."""
        with self._store.reading() as db:
            query = "SELECT id, summary FROM threads WHERE id = ? AND summary NOT NULL"
            found = db.executemany(query, ((row,) for row in rows))
            return {row: _decode_thread(summary) for row, summary in found}

    def rows_changed_since(self, revision: int, most: int) -> list[int]:
        with self._store.reading() as db:
            query = "SELECT id FROM threads WHERE revision > ? LIMIT ?"
            return [row for (row,) in db.execute(query, (revision, most))]

    @contextmanager
    def transcript(self, thread: Thread, *, required: bool = False) -> Iterator[Transcript]:
        """Unless it is `required`, that of a thread which has left the index is empty."""
        with self._store.reading() as db:
            # A rebuilt index gives the same rows to other threads.
            summary = db.execute("SELECT summary FROM threads WHERE id = ?", (thread.row,)).get
            is_there = bool(summary) and _decode_thread(summary).key == thread.key
            if required and not is_there:
                raise IndexDamaged("The index changed while it was read.")
            yield Transcript(db, thread.row if is_there else 0)

    def events(self, thread: Thread, start: int = 0, stop: int | None = None) -> list[Event]:
        with self.transcript(thread) as transcript:
            return transcript.events(start, stop)

    def entry(self, thread: Thread) -> Entry | None:
        """Give the files that a thread was last read from."""
        with self._store.reading() as db:
            row = db.execute("SELECT entry FROM cursors WHERE thread = ?", (thread.row,)).fetchone()
            return msgspec.msgpack.decode(row[0], type=Entry) if row else None

    def sources(self) -> list[SourceState]:
        with self._store.reading() as db:
            return [decode_state(row[0]) for row in db.execute("SELECT state FROM sources")]

    def unread_stores(self) -> list[tuple[str, str, int]]:
        """Give the agent, name and count of each table or store that no reader knows."""
        with self._store.reading() as db:
            rows = db.execute("SELECT identity, unread FROM roots WHERE unread NOT NULL")
            return [
                (msgspec.msgpack.decode(identity, type=tuple[Origin, bool])[0].agent, kind, count)
                for identity, unread in rows
                for kind, count in msgspec.msgpack.decode(unread).items()
            ]

    def problems(self) -> list[Problem]:
        with self._store.reading() as db:
            query = """SELECT problems FROM roots WHERE problems NOT NULL
                UNION ALL SELECT problems FROM threads WHERE problems NOT NULL"""
            lists = [
                msgspec.msgpack.decode(row[0], type=list[Problem]) for row in db.execute(query)
            ]
        return list(dict.fromkeys(problem for problems in lists for problem in problems))
