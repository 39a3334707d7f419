"""Brings one thread's copy up to date. No byte that the copy ever held is dropped here."""

from collections.abc import Callable

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.keeping import wording
from backscroll.keeping.pieces import PieceFolder, digests_of
from backscroll.keeping.store import KeptStore
from backscroll.keeping.versions import Change
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import file_tag
from backscroll_scanner.sources import kept
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.kept import PIECE_BYTES, Copy, KeptFile

Read = Callable[[str, int, int], bytes]  # path, offset, length

_ALWAYS_REREAD = 8  # pieces; a longer file that has grown is only checked at both ends
# Earlier versions may take this much, or this many times what the present files take.
_ROOM_BYTES = 16 * MIB
_ROOM_FACTOR = 4
_VERSION_BYTES = 1000  # what each costs besides its content


class Original:
    """A thread's files, as they are reached through its source."""

    def __init__(self, thread: Thread, entry: Entry, root: str, read: Read) -> None:
        self.thread, self.entry = thread, entry
        self._root, self._read = root, read

    def path_of(self, file: FileInfo) -> str:
        """Give the name that a file has on its own machine, whatever is mounted where."""
        if file.path.startswith(f"{self._root}/"):
            return self.thread.origin.path + file.path.removeprefix(self._root)
        return file.path

    def piece(self, file: FileInfo, number: int) -> bytes:
        return self._read(file.path, number * PIECE_BYTES, PIECE_BYTES)

    def is_in(self, copy: Copy) -> bool:
        """Say whether the copy has seen it as it is now."""
        seen = {file.info for file in copy.files + copy.diverged}
        has_files = all(
            FileInfo(self.path_of(file), file.size, file.mtime) in seen or not file.size
            for file in self.entry.files
        )
        return has_files and (self.entry.side == copy.side or self.falls_short_of(copy))

    def falls_short_of(self, copy: Copy) -> bool:
        """If so, the copy keeps the facts that link its files, and not the original's."""
        present = {file_tag(file.path) for file in self.entry.files if file.size}
        has_lost = any(file.size and file_tag(file.path) not in present for file in copy.files)
        return has_lost or bool(copy.diverged)


def update(store: KeptStore, original: Original, old: Copy | None, *, verify: bool = False) -> Copy:
    """Call it inside `store.changing`. `verify` reads all again, which mends damaged pieces."""
    thread, entry = original.thread, original.entry
    pieces = store.pieces(thread.key)
    change = Change(pieces, old, has_all_events=not old or thread.events >= old.events)
    paths = [original.path_of(file) for file in entry.files]
    for file, slot in zip(entry.files, change.slots_of(paths), strict=True):
        if file.size or slot is None:  # an emptied file has nothing to keep
            seen = None if verify else change.last_seen(slot)
            change.take(slot, _copy_file(pieces, original, file, seen))
    copy = Copy(
        version=kept.FORMAT,
        key=thread.key,
        title=thread.title,
        events=thread.events,
        updated_at=thread.updated_at,
        origin=thread.origin,
        name=entry.name,
        files=change.files(first=paths),
        side=entry.side,
        packed_size=0,
        diverged=tuple(change.diverged.values()),
        earlier=tuple(change.earlier),
    )
    if old and original.falls_short_of(copy):
        files, events = tuple(change.kept), max(old.events, copy.events)
        copy = replace(copy, files=files, title=old.title, side=old.side, events=events)
    if old and len(copy.earlier) > len(old.earlier):
        _require_room(pieces, old)
    copy = store.commit(copy)
    return store.commit(copy) if change.shrink(copy) else copy


def accept(store: KeptStore, copy: Copy) -> Copy:
    """Follow the originals that diverged from now on. What they replace stays as a version."""
    change = Change(store.pieces(copy.key), copy)
    for slot, file in list(change.diverged.items()):
        change.put(slot, file)
    files, earlier = tuple(change.kept), tuple(change.earlier)
    return store.commit(replace(copy, files=files, diverged=(), earlier=earlier))


def _require_room(pieces: PieceFolder, copy: Copy) -> None:
    present = pieces.size(digests_of(copy.files + copy.diverged))
    used = copy.packed_size - present + len(copy.earlier) * _VERSION_BYTES
    if used > max(_ROOM_BYTES, _ROOM_FACTOR * present):
        raise UserError(wording.no_room(copy, used))


def _copy_file(
    pieces: PieceFolder, original: Original, file: FileInfo, old: KeptFile | None
) -> KeptFile:
    path = original.path_of(file)
    if old and old.info == FileInfo(path, file.size, file.mtime):
        return old
    digests = list(old.pieces[:-1]) if old and _has_only_grown(original, file, old) else []
    size = len(digests) * PIECE_BYTES
    # Read to the real end, since a document that was rewritten meanwhile is useless if cut.
    while size % PIECE_BYTES == 0 and (piece := original.piece(file, len(digests))):
        digests.append(pieces.add(piece))
        size += len(piece)
    if size < file.size:
        raise UserError(f"{file.path} changed while it was being copied. Try again.")
    return KeptFile(path, size, file.mtime, tuple(digests))


def _has_only_grown(original: Original, file: FileInfo, old: KeptFile) -> bool:
    if len(old.pieces) <= _ALWAYS_REREAD or file.size <= old.size:
        return False
    ends = (0, len(old.pieces) - 2)
    return all(kept.digest_of(original.piece(file, at)) == old.pieces[at] for at in ends)
