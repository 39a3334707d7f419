"""Writes one restored file, here or on a host. No file is ever written over."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from backscroll.errors import UserError
from backscroll.system import shell
from backscroll.system.machine import SSH_FAILED, ssh_failure
from backscroll_scanner import process_tree
from backscroll_scanner.model import Command
from backscroll_scanner.sources.tree import cause_of

_EXISTS = 17
# $0 is the file, $1 its size, and $2 any name for what is in the way. ln never replaces a file.
_PUT = (
    'taken() { [ -e "$1" ] || [ -L "$1" ]; }; '
    f'if taken "$0" && {{ [ -z "$2" ] || taken "$2"; }}; then exit {_EXISTS}; fi; umask 077; '
    'mkdir -p "${0%/*}" && draft=$(mktemp "${0%/*}/.backscroll.XXXXXX") || exit 1; '
    'cat >"$draft" && [ $(wc -c <"$draft") -eq "$1" ] && '
    '{ [ -z "$2" ] || ! taken "$0" || mv "$0" "$2"; } && ln "$draft" "$0"; '
    'status=$?; rm -f "$draft"; exit $status'
)
_SLOWEST_BYTES_PER_SECOND = 50_000


def put(blocks: Iterable[bytes], path: str, host: str | None, *, aside: str = "") -> bool:
    """Give False if there is a file already. Given `aside`, that file is moved there instead."""
    try:
        return _put_on_host(blocks, path, host, aside) if host else _put_here(blocks, path, aside)
    except OSError as error:
        raise UserError(f"Could not restore {path}: {cause_of(error)}.") from error


def _put_here(blocks: Iterable[bytes], path: str, aside: str) -> bool:
    target = Path(path)
    if os.path.lexists(target) and (not aside or os.path.lexists(aside)):
        return False
    target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with _draft(blocks, target.parent) as draft:
        if aside and os.path.lexists(target):
            target.rename(aside)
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


def _put_on_host(blocks: Iterable[bytes], path: str, host: str, aside: str) -> bool:
    with _draft(blocks, None) as draft:
        size = os.fstat(draft.fileno()).st_size
        argv = shell.over_ssh(host, Command(("sh", "-c", _PUT, path, str(size), aside)))
        seconds = 60 + size / _SLOWEST_BYTES_PER_SECOND
        try:
            result = process_tree.run(argv, seconds, stdin=draft)
        except subprocess.TimeoutExpired as error:
            raise UserError(f"No answer came from {host} in {seconds:.0f} seconds.") from error
    complaints = result.stderr.decode(errors="replace").strip()
    if result.returncode == SSH_FAILED:
        raise ssh_failure(host, complaints)
    if result.returncode not in (0, _EXISTS):
        reason = complaints.rpartition("\n")[2] or "it did not arrive whole"
        raise UserError(f"Could not restore {path} on {host}: {reason}")
    return result.returncode == 0


@contextmanager
def _draft(blocks: Iterable[bytes], folder: Path | None) -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".backscroll.") as draft:
        draft.writelines(blocks)
        draft.flush()
        os.fsync(draft.fileno())
        draft.seek(0)
        yield draft
