"""Puts a kept copy's files back where their agent looks for them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from backscroll.errors import UserError
from backscroll.keeping.originals import Originals
from backscroll.keeping.store import KeptStore
from backscroll.system import shell
from backscroll.system.machine import SSH_FAILED, ssh_failure
from backscroll_scanner import process_tree
from backscroll_scanner.model import Command, Origin, Thread
from backscroll_scanner.reader_kit.root import file_tag
from backscroll_scanner.sources.kept import KeptFile, read_piece
from backscroll_scanner.sources.source import Access
from backscroll_scanner.sources.tree import cause_of

_EXISTS = 17
# $0 is the file and $1 its size. Unlike mv, ln never replaces a file.
_PUT = (
    f'if [ -e "$0" ] || [ -L "$0" ]; then exit {_EXISTS}; fi; umask 077; '
    'mkdir -p "${0%/*}" && draft=$(mktemp "${0%/*}/.backscroll.XXXXXX") || exit 1; '
    'cat >"$draft" && [ $(wc -c <"$draft") -eq "$1" ] && ln "$draft" "$0"; '
    'status=$?; rm -f "$draft"; exit $status'
)
_SLOWEST_BYTES_PER_SECOND = 50_000


def restore(store: KeptStore, originals: Originals, thread: Thread) -> list[str]:
    """Write the files that are gone, and give their paths.

    They get the present time, or their agent would delete them again for their age.
    """
    with store.locked(thread.key):
        if (copy := store.copy(thread.key)) is None:
            raise UserError("No copy of this thread is kept, so there is nothing to restore.")
        if thread.offline or _is_unmounted(originals, copy.origin):
            raise UserError("This thread's source is offline. Restore it when that is back.")
        main, *others = copy.files
        missing = _not_alive(originals, copy.origin, others)
        lacks_only_others = missing and file_tag(thread.file) == file_tag(main.path)
        is_reduced = thread.events < copy.events or thread.started_at > copy.updated_at
        if thread.kept or (is_reduced and not lacks_only_others):
            missing.append(main)  # last, so that the agent never finds half a thread
        if main in missing and not copy.origin.host and os.path.lexists(main.path):
            raise _in_the_way(main.path)
        written = []
        for file in missing:
            if _put(store.folder / copy.key, file, copy.origin.host):
                written.append(file.path)
            elif file is main:
                raise _in_the_way(main.path)
    if not written:
        raise UserError(f"{thread.file} still exists, so there is nothing to restore.")
    return written


def _is_unmounted(originals: Originals, origin: Origin) -> bool:
    """An empty mount point would take the files, and then pass for the source."""
    return not origin.host and any(
        location.origin == origin
        for state in originals.sources()
        if state.offline and state.source.access is Access.MOUNT
        for location in state.locations
    )


def _not_alive(originals: Originals, origin: Origin, files: list[KeptFile]) -> list[KeptFile]:
    """A fork's base may live on, archived or compressed. An older twin would hide it."""
    alive = (each for each in originals.threads() if each.origin == origin and not each.kept)
    present = {file_tag(each.file) for each in alive}
    return [file for file in files if file_tag(file.path) not in present]


def _in_the_way(path: str) -> UserError:
    return UserError(f"{path} exists, and is never written over. Move it away to restore the copy.")


def _put(folder: Path, file: KeptFile, host: str | None) -> bool:
    """Give False if there is a file already."""
    try:
        return _put_on_host(folder, file, host) if host else _put_here(folder, file)
    except OSError as error:
        raise UserError(f"Could not restore {file.path}: {cause_of(error)}.") from error


def _put_here(folder: Path, file: KeptFile) -> bool:
    target = Path(file.path)
    if os.path.lexists(target):
        return False
    target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with _unpacked(folder, file, target.parent) as draft:
        try:
            os.link(draft.name, target)
        except FileExistsError:
            return False
        except OSError:  # a file system without hard links
            _copy_to_new(draft, target)
    return True


def _copy_to_new(draft: IO[bytes], target: Path) -> None:
    with target.open("xb", buffering=0) as new:
        try:
            shutil.copyfileobj(draft, new)
        except OSError:
            target.unlink()
            raise


def _put_on_host(folder: Path, file: KeptFile, host: str) -> bool:
    argv = shell.over_ssh(host, Command(("sh", "-c", _PUT, file.path, str(file.size))))
    seconds = 60 + file.size / _SLOWEST_BYTES_PER_SECOND
    with _unpacked(folder, file, folder) as draft:
        try:
            result = process_tree.run(argv, seconds, stdin=draft)
        except subprocess.TimeoutExpired as error:
            raise UserError(f"No answer came from {host} in {seconds:.0f} seconds.") from error
    complaints = result.stderr.decode(errors="replace").strip()
    if result.returncode == SSH_FAILED:
        raise ssh_failure(host, complaints)
    if result.returncode not in (0, _EXISTS):
        reason = complaints.rpartition("\n")[2] or "it did not arrive whole"
        raise UserError(f"Could not restore {file.path} on {host}: {reason}")
    return result.returncode == 0


@contextmanager
def _unpacked(folder: Path, file: KeptFile, into: Path) -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile(dir=into, prefix=".backscroll.") as draft:
        for digest in file.pieces:
            draft.write(read_piece(folder, digest))
        draft.flush()
        os.fsync(draft.fileno())
        draft.seek(0)
        yield draft
