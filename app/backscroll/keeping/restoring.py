"""Puts a kept copy's files back where their agent looks for them."""

import os
import time
from pathlib import Path

from msgspec import Struct

from backscroll.errors import UserError
from backscroll.keeping import comparing
from backscroll.keeping.originals import Originals
from backscroll.keeping.pieces import PieceFolder
from backscroll.keeping.putting import put
from backscroll.keeping.versions import slot_of
from backscroll_scanner.model import Origin, State, Thread
from backscroll_scanner.reader_kit.root import file_tag
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy, KeptFile
from backscroll_scanner.sources.source import Access


class Restored(Struct):
    files: list[str] = []
    warnings: list[str] = []


def restore(
    pieces: PieceFolder,
    copy: Copy,
    thread: Thread,
    originals: Originals,
    version: int | None,
    set_aside: bool,
) -> Restored:
    """The files get the present time, or their agent would delete them again for their age."""
    host = copy.origin.host
    if thread.offline or _is_unmounted(originals, copy.origin):
        raise UserError("This thread's source is offline. Restore it when that is back.")
    if set_aside and thread.state is State.RUNNING:
        raise UserError("This thread is running. Stop its agent before you replace its files.")
    files, unlike = _chosen(copy, version)
    alive = _alive(originals, copy.origin)
    main = files[0]
    if thread.kept or file_tag(main.path) not in alive:
        unlike.add(main)
    wanted = [file for file in files[1:] if file_tag(file.path) not in alive]
    if main in unlike:
        if not (set_aside or host) and os.path.lexists(main.path):
            raise _in_the_way(main.path)
        wanted.append(main)  # last, so that the agent never finds half a thread
    restored, stamp = Restored(), time.strftime("%Y%m%d-%H%M%S")
    for file in wanted:
        aside = f"{file.path}.replaced-{stamp}" if set_aside and file in unlike else ""
        if put(pieces.blocks(file), file.path, host, aside=aside):
            restored.files.append(file.path)
            restored.warnings += [f"Any file that was in its place is now {aside}."] * bool(aside)
        elif file is main:
            raise _in_the_way(file.path)
        elif file in unlike:
            restored.warnings.append(str(_in_the_way(file.path)))
    if not restored.files:
        nothing = f"{thread.file} still exists, so there is nothing to restore."
        raise UserError(" ".join(restored.warnings) or nothing)
    if version is None and not set_aside:
        _put_beside(pieces, copy, restored)
    _see_to_needs(thread, restored)
    return restored


def unpack(pieces: PieceFolder, copy: Copy, folder: Path, version: int | None) -> Restored:
    restored = Restored()
    for file in copy.files if version is None else [_version(copy, version)]:
        inside = file.path.removeprefix(f"{copy.origin.path}/")
        is_plain = inside != file.path and ".." not in Path(inside).parts
        target = str(folder.absolute() / (inside if is_plain else Path(inside).name))
        if not put(pieces.blocks(file), target, None):
            raise UserError(f"{target} exists, and is never written over.")
        restored.files.append(target)
    return restored


def _chosen(copy: Copy, version: int | None) -> tuple[list[KeptFile], set[KeptFile]]:
    """Give the files to restore, and those of them that are known to be unlike their originals."""
    files, slots = list(copy.files), {slot_of(each, copy.files) for each in copy.diverged}
    if version is not None:
        slot = slot_of(other := _version(copy, version), files)
        files[slot] = other
        slots.add(slot)
    return files, {files[slot] for slot in slots}


def _version(copy: Copy, number: int) -> KeptFile:
    if not 1 <= number <= len(copy.versions):
        raise UserError(f"There is no version {number}. See: backscroll keep {copy.key} --versions")
    return copy.versions[number - 1]


def _put_beside(pieces: PieceFolder, copy: Copy, restored: Restored) -> None:
    """A restored log has the records of both versions. Other files cannot be joined."""
    for file in copy.diverged:
        kept = copy.files[slot_of(file, copy.files)]
        if kept.path not in restored.files:
            continue
        if comparing.is_log(file) and comparing.is_log(kept):
            restored.warnings.append(
                f"{kept.path} had lost records. It has them again, and then any that came later."
            )
        elif put(pieces.blocks(file), beside := f"{file.path}.diverged", copy.origin.host):
            restored.files.append(beside)
            restored.warnings.append(f"{file.path} was last seen with other content: {beside}")


def _see_to_needs(thread: Thread, restored: Restored) -> None:
    needs = READERS[thread.agent].after_restore(thread, time.time())
    for path, content in needs.files.items():
        if put([content], path, thread.host):
            restored.files.append(path)
    restored.warnings += filter(None, [needs.warning])


def _is_unmounted(originals: Originals, origin: Origin) -> bool:
    """An empty mount point would take the files, and then pass for the source."""
    return not origin.host and any(
        location.origin == origin
        for state in originals.sources()
        if state.offline and state.source.access is Access.MOUNT
        for location in state.locations
    )


def _alive(originals: Originals, origin: Origin) -> set[int]:
    """A fork's base may live on, archived or compressed. An older twin would hide it."""
    threads = originals.threads()
    return {file_tag(each.file) for each in threads if each.origin == origin and not each.kept}


def _in_the_way(path: str) -> UserError:
    return UserError(
        f"{path} exists, and is never written over. To have it moved aside, restore with --replace."
    )
