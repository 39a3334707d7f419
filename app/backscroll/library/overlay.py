"""Adds to the index's rows what is true only now, and what the user made of them."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from backscroll.library.liveness import Liveness, Running
from backscroll.library.projects import Projects
from backscroll.storage.handovers import OPENING, Parent
from backscroll.storage.marks import Marking
from backscroll_scanner.model import Origin, State, Thread
from backscroll_scanner.sources.source import Access, SourceState


class Overlay:
    """A thread that has not changed stays the same object, so that views can tell cheaply."""

    def __init__(self, liveness: Liveness, speakers: Sequence[Thread] = ()) -> None:
        self._liveness = liveness
        self._speakers = speakers  # for the projects of threads that it will not be given
        self._running: dict[str, Running] = {}
        self._running_changed = False
        self._local: set[Origin] = set()
        self._adjusted: dict[str, Thread] = {}
        self._rows: Sequence[Thread] = ()
        self._unfinished: list[Thread] = []
        self._circumstances: object = None
        self._threads: list[Thread] = []

    @property
    def some_are_running(self) -> bool:
        return bool(self._running)

    def take_news(self) -> bool:
        """Say whether a thread has stopped, begun to wait or been answered since the last call.

        It also counts if `threads` met it first, since only that one caller has seen it then.
        """
        changed, self._running_changed = self._running_changed, False
        if changed or not self._running:
            return changed
        ran = [row for row in self._unfinished if row.key in self._running]
        return self._liveness.running(ran, self._local) != self._running

    def threads(
        self,
        rows: Sequence[Thread],
        sources: Sequence[SourceState],
        marks: Mapping[str, Marking],
        parents: Mapping[str, Parent],
    ) -> list[Thread]:
        originals = [state for state in sources if state.source.access is not Access.KEPT]
        offline = _origins(originals) - _origins(each for each in originals if not each.offline)
        self._local = _origins(each for each in originals if each.source.access is Access.LOCAL)
        if rows is not self._rows:
            self._rows, self._circumstances = rows, None
            self._unfinished = [row for row in rows if row.unfinished and not row.kept]
        running = self._liveness.running(self._unfinished, self._local)
        if running != self._running:
            self._running, self._running_changed = running, True
        if (marks, parents, offline, running) != self._circumstances:
            self._circumstances = (marks, parents, offline, running)
            self._threads = self._adjust(rows, marks, parents, offline, running)
        return list(self._threads)

    def _adjust(
        self,
        rows: Sequence[Thread],
        marks: Mapping[str, Marking],
        parents: Mapping[str, Parent],
        offline: set[Origin],
        running: Mapping[str, Running],
    ) -> list[Thread]:
        projects = Projects([*rows, *self._speakers])
        before, self._adjusted = self._adjusted, {}
        threads = []
        for thread in _one_for_each_key(rows):
            fields: dict[str, Any] = {}
            if parent := parents.get(thread.key):
                fields |= _handed_over(thread, parent)
            if marking := marks.get(thread.key):
                fields |= _marked(thread, marking)
            if offline and not thread.kept and thread.origin in offline:
                fields["offline"] = True
            if thread.unfinished and (now := running.get(thread.key)):
                fields |= {"state": State.RUNNING, "cause": None, "dismissed": False}
                fields |= {"waiting": now.waiting, "asks": now.asks}
            placed = projects.placed(thread)
            if fields or placed is not thread:
                adjusted, earlier = replace(placed, **fields), before.get(thread.key)
                thread = earlier if earlier and earlier == adjusted else adjusted
                self._adjusted[thread.key] = thread
            threads.append(thread)
        return sorted(threads, key=attrgetter("updated_at", "id"), reverse=True)


def _origins(sources: Iterable[SourceState]) -> set[Origin]:
    return {location.origin for state in sources for location in state.locations}


def _one_for_each_key(rows: Iterable[Thread]) -> Iterable[Thread]:
    """An original goes before its kept copy, and a newer file before an older one."""
    chosen: dict[str, Thread] = {}
    for row in rows:
        other = chosen.setdefault(row.key, row)
        if other is not row and (other.kept, row.updated_at) > (row.kept, other.updated_at):
            chosen[row.key] = row
    return chosen.values()


def _handed_over(thread: Thread, parent: Parent) -> dict[str, Any]:
    return {
        "parent_id": parent.id,
        "parent_origin": parent.origin,
        "headless": False,  # as its agent saw it, but a person began it
        "title": parent.title if thread.title.startswith(OPENING) else thread.title,
    }


def _marked(thread: Thread, marking: Marking) -> dict[str, Any]:
    return {
        "starred": marking.starred,
        "tags": marking.tags,
        **({"title": marking.name} if marking.name else {}),
        "dismissed": marking.dismissed_at is not None and marking.dismissed_at >= thread.updated_at,
    }
