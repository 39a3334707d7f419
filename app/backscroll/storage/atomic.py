"""Saves what the user made so that a kill, a full disk or a second process loses nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from backscroll.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once it is whole and on disk."""
    path = path.resolve()  # a link from a dotfiles repository stays a link
    draft = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise cannot_save(path, error) from error
    finally:
        if draft:
            with suppress(OSError):
                os.unlink(draft)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from changing `path` between a read and a write."""
    from filelock import FileLock

    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=10)
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire()
    except OSError as error:
        raise cannot_save(path, error) from error
    try:
        yield
    finally:
        lock.release()


def cannot_save(path: Path, error: OSError) -> UserError:
    return UserError(f"Could not save {path}: {error.strerror or error}. It is left as it was.")


def from_newer_release(path: Path) -> UserError:
    return UserError(
        f"{path} was written by a newer Backscroll, and is left untouched. Upgrade to use it."
    )
