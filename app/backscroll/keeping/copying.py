"""Brings one thread's copy up to date, without ever losing what only the copy still has."""

from collections.abc import Callable, Sequence

from backscroll.errors import UserError
from backscroll.keeping.store import KeptStore
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import Entry
from backscroll_scanner.reader_kit.root import file_tag
from backscroll_scanner.sources import kept
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.kept import PIECE_BYTES, Copy, KeptFile

Read = Callable[[str, int, int], bytes]  # path, offset, length

_ALWAYS_REREAD = 8  # pieces; a longer file that has grown is only checked at both ends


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
        kept_files = {file.info for file in copy.files}
        return all(
            FileInfo(self.path_of(file), file.size, file.mtime) in kept_files
            for file in self.entry.files
        )

    def falls_short_of(self, copy: Copy) -> bool:
        """Say whether it was cut short or begun anew, or an older twin has taken its place."""
        thread, main = self.thread, copy.files[0]
        if thread.started_at > copy.updated_at and thread.started_at != thread.modified_at:
            return True
        sizes = {self.path_of(file): file.size for file in self.entry.files}
        return thread.events < copy.events and sizes.get(main.path, 0) < main.size

    def lost_from(self, copy: Copy) -> list[KeptFile]:
        """Give the copy's files that the thread no longer has, under any name."""
        present = {file_tag(file.path) for file in self.entry.files if file.size}
        return [file for file in copy.files if file.size and file_tag(file.path) not in present]


def is_current(copy: Copy, original: Original) -> bool:
    same_side = original.entry.side == copy.side or bool(original.lost_from(copy))
    return same_side and original.is_in(copy)


def update(store: KeptStore, original: Original, old: Copy | None, *, verify: bool = False) -> Copy:
    """Call it inside `store.changing`. `verify` checks every piece, and mends what it can."""
    thread, entry = original.thread, original.entry
    if old and original.falls_short_of(old):
        raise UserError(
            f"{entry.file} has lost part of what its copy holds, so the copy is left as it was. "
            "Restore the copy, or forget it."
        )
    known = {
        file.path: file
        for file in (old.files if old else ())
        if not verify or all(store.is_sound(thread.key, digest) for digest in file.pieces)
    }
    files = [_copy_file(store, original, file, known) for file in entry.files]
    side, events = entry.side, thread.events
    # If it has lost a base or an output, the copy keeps them, and the facts that link them.
    if old and (lost := original.lost_from(old)) and old.files[0] not in lost:
        files, side, events = _merged(old.files, files, lost), old.side, max(events, old.events)
    copy = Copy(
        version=kept.FORMAT,
        key=thread.key,
        title=thread.title,
        events=events,
        updated_at=thread.updated_at,
        origin=thread.origin,
        name=entry.name,
        files=tuple(files),
        side=side,
        packed_size=store.packed_size(thread.key, {each for file in files for each in file.pieces}),
    )
    store.commit(copy)
    return copy


def _merged(old: Sequence[KeptFile], new: list[KeptFile], lost: list[KeptFile]) -> list[KeptFile]:
    by_tag = {file_tag(file.path): file for file in (*old, *new, *lost)}
    return list(by_tag.values())


def _copy_file(
    store: KeptStore, original: Original, file: FileInfo, known: dict[str, KeptFile]
) -> KeptFile:
    path = original.path_of(file)
    old = known.get(path)
    if old and (old.size, old.mtime) == (file.size, file.mtime):
        return old
    digests = list(old.pieces[:-1]) if old and _has_only_grown(original, file, old) else []
    size = len(digests) * PIECE_BYTES
    # Read to the real end, since a document that was rewritten meanwhile is useless if cut.
    while size % PIECE_BYTES == 0 and (piece := original.piece(file, len(digests))):
        digests.append(store.add_piece(original.thread.key, piece))
        size += len(piece)
    if size < file.size:
        raise UserError(f"{file.path} changed while it was being copied. Try again.")
    return KeptFile(path, size, file.mtime, tuple(digests))


def _has_only_grown(original: Original, file: FileInfo, old: KeptFile) -> bool:
    if len(old.pieces) <= _ALWAYS_REREAD or file.size <= old.size:
        return False
    ends = (0, len(old.pieces) - 2)
    return all(kept.digest_of(original.piece(file, at)) == old.pieces[at] for at in ends)
