"""Which version of each file a copy follows, and which it holds on to beside that."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from backscroll.errors import UserError
from backscroll.keeping import comparing
from backscroll.keeping.pieces import PieceFolder, digests_of
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.root import file_tag
from backscroll_scanner.sources.kept import Copy, KeptFile


class Change:
    """A copy while it changes. Each kept file has a slot, which stays its own if it is renamed."""

    def __init__(self, pieces: PieceFolder, old: Copy | None, has_all_events: bool = True) -> None:
        self._pieces, self._has_all_events = pieces, has_all_events
        self.kept = list(old.files if old else ())
        self.earlier = list(old.earlier if old else ())
        self.diverged: dict[int, KeptFile] = {}
        for file in old.diverged if old else ():
            self.diverged[slot_of(file, self.kept)] = file
        self._replaced: list[tuple[KeptFile, KeptFile]] = []

    def slots_of(self, paths: Sequence[str]) -> list[int | None]:
        """Pair by path, else by a name that survives moving. The main file may get any name."""
        by_path = {file.path: slot for slot, file in enumerate(self.kept)}
        named = set(paths)
        moved = {file_tag(path): slot for path, slot in by_path.items() if path not in named}
        slots = [
            by_path[path] if path in by_path else moved.pop(file_tag(path), None) for path in paths
        ]
        if self.kept and slots[0] is None and 0 not in slots:
            slots[0] = 0
        return slots

    def last_seen(self, slot: int | None) -> KeptFile | None:
        return None if slot is None else self.diverged.get(slot, self.kept[slot])

    def take(self, slot: int | None, new: KeptFile) -> None:
        if slot is None:
            self.kept.append(new)
        elif (seen := self.diverged.get(slot)) and seen.pieces == new.pieces:
            self.diverged[slot] = new
        elif self._holds_all_of(new, self.kept[slot]):
            self.put(slot, new)
        else:
            self._keep_both(slot, new)

    def put(self, slot: int, new: KeptFile) -> None:
        for old in filter(None, (self.kept[slot], self.diverged.pop(slot, None))):
            self._retire(old, new)
        self.kept[slot] = new

    def files(self, first: Sequence[str]) -> tuple[KeptFile, ...]:
        order = {path: number for number, path in enumerate(first)}
        return tuple(sorted(self.kept, key=lambda file: order.get(file.path, len(order))))

    def shrink(self, copy: Copy) -> bool:
        """Turn what was replaced into patches, and say whether there was any such piece."""
        if not (copy.earlier and self._replaced):
            return False
        present = digests_of(copy.files + copy.diverged)
        only_earlier = self._pieces.with_bases(digests_of(copy.earlier)) - present
        pairs = [
            (digest, base)
            for old, new in self._replaced
            for digest, base in zip(old.pieces, new.pieces, strict=False)
            if digest in only_earlier and base in present
        ]
        with suppress(UserError):  # on a full disk they stay whole
            for pair in pairs:
                self._pieces.shrink(*pair)
        return bool(pairs)

    def _keep_both(self, slot: int, new: KeptFile) -> None:
        old = self.kept[slot]
        if seen := self.diverged.get(slot):
            self._retire(seen, new)
        self.diverged[slot] = new
        if comparing.is_log(old) and comparing.is_log(new):
            with suppress(OSError, Unreadable):  # `keep` tells of the damage
                self.kept[slot] = both = comparing.joined(self._pieces, old, new)
                self._replaced.append((old, both))
                # The first stays, so that the user can go back to before the parting.
                if both != old and (not seen or both.path != old.path):
                    self._remember(old)

    def _retire(self, old: KeptFile, new: KeptFile) -> None:
        if old.pieces != new.pieces:
            self._replaced.append((old, new))
            if not self._compare(comparing.extends, new, old):
                self._remember(old)

    def _remember(self, old: KeptFile) -> None:
        if not any((each.path, each.pieces) == (old.path, old.pieces) for each in self.earlier):
            self.earlier.append(old)

    def _holds_all_of(self, new: KeptFile, old: KeptFile) -> bool:
        if self._compare(comparing.extends, new, old):
            return True
        if file_tag(new.path) != file_tag(old.path):  # its agent moved it to another format
            return self._has_all_events
        return self._compare(comparing.succeeds, new, old)

    def _compare(
        self, test: Callable[[PieceFolder, KeptFile, KeptFile], bool], new: KeptFile, old: KeptFile
    ) -> bool:
        try:
            return test(self._pieces, new, old)
        except (OSError, Unreadable):  # what cannot be compared is kept
            return False


def slot_of(version: KeptFile, files: Sequence[KeptFile]) -> int:
    """Say which of a copy's files this is a version of."""
    paths = [file.path for file in files]
    if version.path in paths:
        return paths.index(version.path)
    tags = list(map(file_tag, paths))
    return tags.index(tag) if (tag := file_tag(version.path)) in tags else 0
