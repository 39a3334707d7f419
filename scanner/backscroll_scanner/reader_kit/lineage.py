"""Follows rewinds in a history whose records name their parents, and so form a tree."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from backscroll_scanner.model import Divider
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import follow, records
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.sources.files import FileInfo

_GENERATION = 256
_ROOT = 0

Point = tuple[int, int]  # a branch, and the position of the next event on it


class FarParent(Exception):
    """A parent may have been forgotten. Read again, with a `Lineage.expecting` it."""

    def __init__(self, parent: int) -> None:
        super().__init__()
        self.parent = parent


class Branch(Struct, frozen=True, array_like=True):
    """The events from one rewind up to the next."""

    start: int
    origin: Point


class Lineage(Struct, array_like=True):
    """Knows where the latest few hundred records ended, and those that far rewinds return to."""

    branches: list[Branch] = []  # branch 0, the trunk, is not listed
    recent: dict[int, Point] = {}
    older: dict[int, Point] = {}
    far: dict[int, Point | None] = {}
    has_forgotten: bool = False
    unplaced: str | None = None  # the last record, whose events end where the next one's begin

    def expecting(
        self, missed: FarParent, records: Iterable[Json], id_field: str, parent_field: str
    ) -> "Lineage":
        """Give an empty lineage that will keep each far parent of these records."""
        far = {*self.far, missed.parent} - {_ROOT}
        recent: set[int] = set()
        older: set[int] = set()
        for record in records:
            if isinstance(parent := record.get(parent_field), str):
                key = _key(parent)
                if key not in recent and key not in older:
                    far.add(key)
            if isinstance(name := record.get(id_field), str):
                recent.add(_key(name))
                if len(recent) >= _GENERATION // 2:
                    older, recent = recent, set()
        return Lineage(far=dict.fromkeys(far))

    def knows(self, name: str) -> bool:
        """Say whether one of the latest few hundred records had this name."""
        key = _key(name)
        return name == self.unplaced or key in self.recent or key in self.older

    def extend(self, out: Recorder, name: object) -> None:
        """Take a record that goes on from the latest event, whatever parent it names."""
        if self.unplaced is not None:
            self._remember(self.unplaced, (len(self.branches), out.count))
        self.unplaced = name if isinstance(name, str) else None

    def attach(self, out: Recorder, name: object, parent: object, since: int) -> None:
        """Take a record that rewinds nothing itself, though a descendant may rewind through it.

        A parent counts as earlier if it ends before the position `since`.
        """
        if not isinstance(name, str):
            return
        goes_on = parent == self.unplaced and since <= out.count  # as nearly every record does
        self.extend(out, name)
        if (
            not goes_on
            and isinstance(parent, str)
            and (point := self._earlier(_key(parent), since))
        ):
            self._remember(name, point)
            self.unplaced = None

    def branch(self, out: Recorder, name: object, parent: object, since: int) -> None:
        """Take a record that makes its ancestors the live conversation, and undo the rest."""
        if not isinstance(name, str):
            return
        self.extend(out, name)
        if isinstance(parent, str):
            self._rewind(out, self._earlier(_key(parent), since))
        elif parent is None and _ROOT in self.far:
            self._rewind(out, self._earlier(_ROOT, since))
        elif parent is None:
            self.far[_ROOT] = (len(self.branches), out.count)

    def _remember(self, name: str, point: Point) -> None:
        key = _key(name)
        if len(self.recent) >= _GENERATION:
            self.has_forgotten = bool(self.older)
            self.older, self.recent = self.recent, {}
        self.recent[key] = point
        if key in self.far:
            self.far[key] = point

    def _earlier(self, key: int, since: int) -> Point | None:
        """A parent that is nowhere was on a damaged line, and is taken to be the latest."""
        point = self.recent.get(key) or self.older.get(key) or self.far.get(key)
        if point is None:
            if self.has_forgotten and key not in self.far:
                raise FarParent(key)
            return None
        return point if point[0] != len(self.branches) or point[1] < since else None

    def _rewind(self, out: Recorder, point: Point | None) -> None:
        if point is None:
            return
        now, then = self._way_to((len(self.branches), out.count)), self._way_to(point)
        for branch in now | then:
            start = self.branches[branch - 1].start if branch else 0
            live_until, wanted_until = now.get(branch, start), then.get(branch, start)
            if wanted_until < live_until:
                out.undo(wanted_until, live_until)
            elif live_until < wanted_until:
                out.undo(live_until, wanted_until, undone=False)
        self.branches.append(Branch(out.count, point))
        out.divider(Divider.ROLLBACK, "Rewound to an earlier message")

    def _way_to(self, point: Point) -> dict[int, int]:
        """Give each branch between the root and a point, and where the way leaves it."""
        way = dict([point])
        while point[0]:
            point = self.branches[point[0] - 1].origin
            way[point[0]] = point[1]
        return way


def follow_tree(
    root: Root,
    file: FileInfo,
    out: Recorder,
    kind: type[Any],
    handle: Callable[[Json], None],
    id_field: str = "uuid",
    parent_field: str = "parentUuid",
) -> None:
    """As `follow`, for a reader whose state, of this `kind`, has a `tail` and a `lineage`."""
    while True:
        state = out.state(kind)
        try:
            return follow(root, file, state.tail, out, handle)
        except FarParent as missed:
            ahead = records(root, file.path)
            out.start_over()
            out.state(kind).lineage = state.lineage.expecting(missed, ahead, id_field, parent_field)


def _key(name: str) -> int:
    return zlib.crc32(name.encode()) + 1
