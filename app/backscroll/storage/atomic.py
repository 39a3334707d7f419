"""Saves what the user made so that a kill, a full disk or a second process loses nothing."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from backscroll.errors import UserError

# Windows refuses to replace a file while a reader, such as a virus scanner, has it open.
_ACCESS_DENIED, _SHARING_VIOLATION = 5, 32
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once it is whole and on disk."""
    path = Path(os.path.realpath(path))  # a link from a dotfiles repository stays a link
    draft = None
    try:
        if path.exists() and not path.is_file():
            raise OSError("it is not a regular file")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        raise cannot_save(path, error) from error
    finally:
        if draft:
            with suppress(OSError):
                os.unlink(draft)


def _replace(draft: str, path: Path) -> None:
    for pause in _RETRY_PAUSES:
        try:
            return os.replace(draft, path)
        except OSError as error:
            if getattr(error, "winerror", None) not in (_ACCESS_DENIED, _SHARING_VIOLATION):
                raise
            time.sleep(pause)
    return os.replace(draft, path)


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
