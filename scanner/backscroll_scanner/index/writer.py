"""Every change to the index. Each is one short transaction, so several processes can scan."""

import shutil
from collections.abc import Collection, Iterable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner import limits, outline
from backscroll_scanner.index.batch import Batch
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.index.events import EventWriter
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble, Store, count_up, counter
from backscroll_scanner.model import Origin, Problem, State, Thread
from backscroll_scanner.outline import Mark
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.sources.source import Access, SourceState

_encode = msgspec.msgpack.encode

FREE_BYTES_KEPT = 200 * limits.MIB
_DEAD_CHUNKS_TOLERATED = 256


class Ticket(Struct):
    """Names a thread, and the reading of it that a batch continues."""

    root: int
    entry: Entry
    stamp: bytes
    recipe: str  # the reader's version and the settings; a cursor of another recipe is void
    revision: int = 0

    @property
    def unchecked_stamp(self) -> bytes:
        """Stored while the thread is read to its end, but yet to be checked for edits."""
        return self.stamp + b"?"


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def generation(self) -> int:
        return self._store.generation

    def require(self, generation: int) -> None:
        """Raise if the index was replaced, since a scan tells only of changes to the old one."""
        with self._store.reading():
            if generation != self.generation:
                raise IndexDamaged("The index was removed, and is being built again.")

    # Sources and their roots

    def root(self, origin: Origin, access: Access) -> int:
        identity = root_identity(origin, access)
        with self._store.reading() as db:
            row = db.execute("SELECT id FROM roots WHERE identity = ?", (identity,)).fetchone()
        if row is None:
            with self._store.writing() as db:
                db.execute("INSERT OR IGNORE INTO roots (identity) VALUES (?)", (identity,))
            return self.root(origin, access)
        return int(row[0])

    def last_row(self) -> int:
        with self._store.reading() as db:
            return int(db.execute("SELECT max(id) FROM threads").get or 0)

    def stamps(self, root: int, last_row: int) -> dict[str, bytes | None]:
        with self._store.reading() as db:
            query = "SELECT name, stamp FROM threads WHERE root = ? AND id <= ?"
            return dict(db.execute(query, (root, last_row)))

    def memos(self, root: int) -> bytes:
        with self._store.reading() as db:
            row = db.execute("SELECT data FROM memos WHERE root = ?", (root,)).fetchone()
        return bytes(row[0]) if row else b""

    def save_survey(
        self, root: int, problems: list[Problem], unread: dict[str, int], memos: bytes | None
    ) -> None:
        with self._store.writing() as db:
            query = """UPDATE roots SET (problems, unread) = (?1, ?2)
                WHERE id = ?3 AND (problems, unread) IS NOT (?1, ?2)"""
            db.execute(
                query, (*(_encode(each) if each else None for each in (problems, unread)), root)
            )
            if memos is not None:
                db.execute("REPLACE INTO memos VALUES (?, ?)", (root, memos))

    def save_source(self, state: SourceState) -> None:
        with self._store.writing() as db:
            db.execute("REPLACE INTO sources VALUES (?, ?)", (state.source.name, _encode(state)))

    def drop_source(self, name: str) -> None:
        with self._store.writing() as db:
            db.execute("DELETE FROM sources WHERE name = ?", (name,))

    def drop_roots(self, candidates: Collection[bytes]) -> None:
        """Drop those of these roots that no source has any more."""
        with self._store.writing() as db:
            states = [decode_state(row[0]) for row in db.execute("SELECT state FROM sources")]
            for identity in set(candidates).difference(*map(root_identities, states)):
                query = "DELETE FROM roots WHERE identity = ? RETURNING id"
                for row in db.execute(query, (identity,)).fetchall():
                    db.execute("DELETE FROM memos WHERE root = ?", row)
                    _drop_threads(db, db.execute("SELECT id FROM threads WHERE root = ?", row))

    # Threads

    def begin(self, ticket: Ticket) -> bytes | None:
        """Note on the ticket where its thread stands, and give the cursor to go on from."""
        with self._store.reading() as db:
            query = """SELECT cursors.revision, recipe, data FROM threads
                JOIN cursors ON thread = threads.id WHERE root = ? AND name = ?"""
            row = db.execute(query, (ticket.root, ticket.entry.name)).fetchone()
        ticket.revision = row[0] if row else 0
        return bytes(row[2]) if row and row[1] == ticket.recipe else None

    def commit(self, batches: Sequence[tuple[Ticket, Batch]]) -> list[bool]:
        """Store batches with their cursors. Give False for each that another scan got to first."""
        self._check_space()
        with self._store.writing() as db:
            events = EventWriter(db)
            stored = [_commit(db, events, ticket, batch) for ticket, batch in batches]
            events.finish()
        return stored

    def add_previews(self, previews: Iterable[tuple[Ticket, Thread]]) -> None:
        """List threads that have not been read. Their cursors are void, so they still will be."""
        with self._store.writing() as db:
            for ticket, preview in previews:
                if (row := _thread_row(db, ticket)) is not None:
                    cursor = (row, _encode(ticket.entry))
                    db.execute("INSERT OR IGNORE INTO cursors VALUES (?, 0, '', ?, x'')", cursor)
                    if db.changes():
                        revision = count_up(db, "revision")
                        summary = _encode(replace(preview, row=row, revision=revision))
                        query = "UPDATE threads SET (revision, summary) = (?, ?) WHERE id = ?"
                        db.execute(query, (revision, summary, row))

    def give_up(self, ticket: Ticket, problem: Problem, *, until_changed: bool) -> None:
        """Keep a thread's last good reading, and note why there is no newer one."""
        with self._store.writing() as db:
            values = (ticket.stamp if until_changed else None, _encode([problem]))
            query = "UPDATE threads SET stamp = ?, problems = ? WHERE id = ?"
            db.execute(query, (*values, _thread_row(db, ticket)))

    def drop(self, root: int, names: Iterable[str], *, unless_under: Sequence[str] = ()) -> None:
        spared = tuple(f"{path}/" for path in unless_under)
        for name in names:
            with self._store.writing() as db:
                if spared and f"{_file_of(db, root, name)}/".startswith(spared):
                    continue
                query = "SELECT id FROM threads WHERE root = ? AND name = ?"
                _drop_threads(db, db.execute(query, (root, name)))

    def tidy(self) -> None:
        """Give back the space of what was deleted."""
        with self._store.reading() as db:
            dead, dropped = counter(db, "dead chunks"), counter(db, "dropped since tidying")
        if not dropped and dead < _DEAD_CHUNKS_TOLERATED:
            return
        while dead >= _DEAD_CHUNKS_TOLERATED:
            from backscroll_scanner.index import bitmaps

            with self._store.writing() as db:
                if not bitmaps.sweep_one(db):
                    count_up(db, "dead chunks", -dead)
                    break
                count_up(db, "revision")  # signatures have moved
        if self._store.shrink():
            with self._store.writing() as db:
                # Another process may have tidied meanwhile.
                query = "UPDATE counters SET value = max(0, value - ?) WHERE name = ?"
                db.execute(query, (dropped, "dropped since tidying"))

    def _check_space(self) -> None:
        try:
            free = shutil.disk_usage(self._store.path.parent).free
        except OSError:
            return  # the store makes the folder again, or says why it cannot
        if free < FREE_BYTES_KEPT:
            raise IndexTrouble(
                f"Indexing stopped so as not to fill the disk: {free // limits.MIB} MiB of space "
                f"are left for {self._store.path}. Free some, or set tool_output = false "
                "under [index] in the settings."
            )


def decode_state(data: bytes) -> SourceState:
    return msgspec.msgpack.decode(data, type=SourceState)


def root_identity(origin: Origin, access: Access) -> bytes:
    """Overlapping sources share a root. Kept copies have their own, and outlive the original's."""
    return _encode((origin, access is Access.KEPT))


def root_identities(state: SourceState) -> set[bytes]:
    return {root_identity(location.origin, state.source.access) for location in state.locations}


def _thread_row(db: Connection, ticket: Ticket) -> int | None:
    """None if its root was dropped while it was read: nothing would ever drop the row."""
    where = (ticket.root, ticket.entry.name)
    row = db.execute("SELECT id FROM threads WHERE root = ? AND name = ?", where).fetchone()
    query = """INSERT INTO threads (root, name, revision)
        SELECT id, :name, 0 FROM roots WHERE id = :root RETURNING id"""
    row = row or db.execute(query, {"root": ticket.root, "name": ticket.entry.name}).fetchone()
    return int(row[0]) if row else None


def _file_of(db: Connection, root: int, name: str) -> str:
    query = "SELECT entry FROM threads JOIN cursors ON thread = id WHERE root = ? AND name = ?"
    row = db.execute(query, (root, name)).fetchone()
    return msgspec.msgpack.decode(row[0], type=Entry).file if row else ""


def _commit(db: Connection, events: EventWriter, ticket: Ticket, batch: Batch) -> bool:
    if (thread := _thread_row(db, ticket)) is None:
        return True
    row = db.execute("SELECT revision FROM cursors WHERE thread = ?", (thread,)).fetchone()
    if (row[0] if row else 0) != ticket.revision:
        return False
    shape = events.store(thread, batch)
    ticket.revision = revision = count_up(db, "revision")
    summary = batch.thread and replace(
        batch.thread if batch.final else _unfinished_row(db, thread, batch.thread),
        row=thread,
        revision=revision,
        prompts=shape.count(Mark.USER),
        tool_calls=shape.count(*outline.TOOLS),
        failed_tool_calls=shape.count(Mark.TOOL_FAILED),
    )
    stamp = ticket.unchecked_stamp if batch.unchecked else ticket.stamp
    db.execute(
        "UPDATE threads SET (revision, stamp, summary, problems) = (?, ?, ?, ?) WHERE id = ?",
        (
            revision,
            stamp if batch.final else None,
            _encode(summary) if summary else None,
            _encode(batch.problems) if batch.problems else None,
            thread,
        ),
    )
    cursor = (thread, revision, ticket.recipe, _encode(ticket.entry), batch.cursor)
    db.execute("REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)", cursor)
    return True


def _unfinished_row(db: Connection, row: int, so_far: Thread) -> Thread:
    """Half a first reading knows less of a thread's latest time and branch than its preview."""
    stored = db.execute("SELECT summary FROM threads WHERE id = ?", (row,)).get
    before = msgspec.msgpack.decode(stored, type=Thread) if stored else None
    if before and before.complete:
        return so_far
    unknown = replace(
        so_far, complete=False, state=State.COMPLETED, cause=None, ending_unknown=True
    )
    return (
        replace(before, events=so_far.events)
        if before and before.updated_at > so_far.updated_at
        else unknown
    )


def _drop_threads(db: Connection, rows: Iterable[tuple[int]]) -> None:
    for (thread,) in list(rows):
        EventWriter(db).drop(thread)
        db.execute("DELETE FROM cursors WHERE thread = ?", (thread,))
        db.execute("DELETE FROM threads WHERE id = ?", (thread,))
        count_up(db, "dropped threads")
