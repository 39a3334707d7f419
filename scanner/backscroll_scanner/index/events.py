"""Writes threads' events: their chunks, signatures and outlines."""

from backscroll_scanner import outline
from backscroll_scanner.index import chunks, words
from backscroll_scanner.index.batch import Batch
from backscroll_scanner.index.chunks import Chunk
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.index.store import count_up
from backscroll_scanner.index.text import words_of
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.outline import Outline
from backscroll_scanner.reader_kit.delta import Amendment, Extension, Undo


class EventWriter:
    """It serves one transaction, which must not end before `finish`."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        # By id. Together their signatures may fill a segment, and then need not be written twice.
        self._unindexed: dict[int, tuple[int, Chunk]] = {}

    def store(self, thread: int, batch: Batch) -> Outline:
        if batch.restart:
            self.drop(thread)
        marks = bytearray(Transcript(self._db, thread).outline().marks)
        for edit in batch.edits:
            if isinstance(edit, Undo):
                flag = outline.UNDONE if edit.undone else 0
                span = slice(edit.start, edit.stop)
                marks[span] = bytes(mark & ~outline.UNDONE | flag for mark in marks[span])
            else:
                self._amend(thread, edit, marks)
        self._insert(thread, self._joined_to_tail(thread, batch.chunks))
        if batch.marks or batch.edits:
            marks += batch.marks
            self._db.execute("REPLACE INTO outlines VALUES (?, ?)", (thread, marks))
        return Outline(bytes(marks))

    def drop(self, thread: int) -> None:
        db = self._db
        for (chunk,) in list(db.execute("SELECT id FROM chunks WHERE thread = ?", (thread,))):
            self._drop_chunk(chunk)
        db.execute("DELETE FROM outlines WHERE thread = ?", (thread,))
        if db.changes():
            count_up(db, "dropped since tidying")

    def finish(self) -> None:
        if self._unindexed:
            from backscroll_scanner.index import bitmaps  # numpy is slow to import

            new = self._unindexed.items()
            bitmaps.add(self._db, ((thread, id, chunk.signatures) for id, (thread, chunk) in new))
            words.add(self._db, ((thread, id, chunk.words) for id, (thread, chunk) in new))

    def _amend(self, thread: int, edit: Amendment | Extension, marks: bytearray) -> None:
        query = """SELECT id, first, data FROM chunks
            WHERE thread = ? AND first <= ? ORDER BY first DESC LIMIT 1"""
        chunk, first, data = self._db.execute(query, (thread, edit.position)).get
        events = chunks.unpack(data)
        events[edit.position - first] = event = edit.applied_to(events[edit.position - first])
        undone = marks[edit.position] & outline.UNDONE
        marks[edit.position] = outline.marks_of([event])[0] & ~outline.UNDONE | undone
        self._drop_chunk(chunk)
        self._insert(thread, chunks.pack(events, first))

    def _joined_to_tail(self, thread: int, new: list[Chunk]) -> list[Chunk]:
        """A live thread grows by a line at a time, which must not cost a chunk each."""
        query = """SELECT id, first, weight, data FROM chunks
            WHERE thread = ? ORDER BY first DESC LIMIT 1"""
        tail = self._db.execute(query, (thread,)).fetchone() if new and new[0].first else None
        if tail is None or tail[2] + new[0].weight > chunks.CHUNK_CHARACTERS:
            return new
        self._drop_chunk(tail[0])
        return chunks.pack(chunks.unpack(tail[3]) + chunks.unpack(new[0].data), tail[1]) + new[1:]

    def _insert(self, thread: int, new: list[Chunk]) -> None:
        query = """INSERT INTO chunks (thread, first, count, weight, plain, data)
            VALUES (?, ?, ?, ?, ?, ?)"""
        for chunk in new:
            row = (thread, chunk.first, chunk.count, chunk.weight, chunk.plain, chunk.data)
            self._db.execute(query, row)
            self._unindexed[self._db.last_insert_rowid()] = thread, chunk

    def _drop_chunk(self, chunk: int) -> None:
        db = self._db
        thread, data = db.execute(
            "DELETE FROM chunks WHERE id = ? RETURNING thread, data", (chunk,)
        ).get
        if self._unindexed.pop(chunk, None):
            return
        words.remove(db, thread, chunk, words_of(chunks.unpack(data)))
        db.execute("DELETE FROM unsealed WHERE chunk = ?", (chunk,))
        if not db.changes():
            count_up(db, "dead chunks")
