"""One thread's outline and events, as they stood at one moment."""

from msgspec.structs import replace

from backscroll_scanner.index import chunks
from backscroll_scanner.index.connection import Connection
from backscroll_scanner.model import Event
from backscroll_scanner.outline import UNDONE, Outline


class Transcript:
    """It reads within one transaction, so its answers agree whatever a scan commits meanwhile."""

    def __init__(self, db: Connection, row: int) -> None:
        self._db = db
        self._row = row

    def outline(self) -> Outline:
        query = "SELECT marks FROM outlines WHERE thread = ?"
        row = self._db.execute(query, (self._row,)).fetchone()
        return Outline(row[0] if row else b"")

    def events(self, start: int = 0, stop: int | None = None) -> list[Event]:
        start, stop = max(0, start), 1 << 30 if stop is None else stop
        query = """SELECT first, data FROM chunks WHERE thread = :thread AND first < :stop
            AND first >= (SELECT max(first) FROM chunks WHERE thread = :thread AND first <= :start)
            ORDER BY first"""
        rows = self._db.execute(query, {"thread": self._row, "start": start, "stop": stop})
        events = [
            event
            for first, data in rows
            for event in chunks.unpack(data)[max(0, start - first) : stop - first]
        ]
        return self.as_they_stand(events, start)

    def as_they_stand(self, events: list[Event], start: int) -> list[Event]:
        """Whether an event is undone changes after it is stored, so the outline decides."""
        if not events:
            return []
        query = "SELECT substr(marks, ?, ?) FROM outlines WHERE thread = ?"
        marks = self._db.execute(query, (start + 1, len(events), self._row)).get
        return [_with_mark(event, mark) for event, mark in zip(events, marks, strict=True)]


def _with_mark(event: Event, mark: int) -> Event:
    undone = bool(mark & UNDONE)
    return event if event.undone == undone else replace(event, undone=undone)
