"""Which thread each hand-over began, and from which. No agent's history records that."""

from collections.abc import Mapping

from msgspec import Struct

from backscroll.storage.documents import Document, stamp_of
from backscroll_scanner.model import Origin, Thread

OPENING = "Handed over from"  # begins every brief, and so the title that a first prompt gives


class Parent(Struct, frozen=True):
    id: str
    agent: str
    host: str | None
    folder: str  # the agent's
    title: str

    @property
    def origin(self) -> Origin:
        return Origin(self.host, self.agent, self.folder)


class _Links(Struct):
    version: int = 1
    parents: dict[str, Parent] = {}  # by the key of the new thread


_FILE = Document("handovers.json", _Links)


class Handovers:
    """Reads the file again only when it has changed."""

    def __init__(self) -> None:
        self._stamp: tuple[int, ...] = ()
        self._parents: Mapping[str, Parent] = {}

    def parents(self) -> Mapping[str, Parent]:
        if (stamp := stamp_of(_FILE.path)) != self._stamp:
            self._parents, self._stamp = _FILE.load().parents, stamp
        return self._parents


def link(key: str, old: Thread) -> None:
    parent = Parent(old.id, old.agent, old.host, old.origin.path, old.title)
    _FILE.change(lambda links: _Links(parents=links.parents | {key: parent}))
