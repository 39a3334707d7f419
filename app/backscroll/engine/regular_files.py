"""Reads files on this machine without waiting on a pipe or a device, or being led astray."""

import os
import stat
import sys
from contextlib import ExitStack
from pathlib import Path

_NO_WAITING: int = getattr(os, "O_NONBLOCK", 0)
_ONLY_TO_PASS: int = getattr(os, "O_PATH", os.O_RDONLY)  # needs no right to list the folder


def read_regular(path: Path) -> bytes:
    _require_regular(path.stat(), path)  # merely opening a device can have effects
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _NO_WAITING)) as file:
        _require_regular(os.fstat(file.fileno()), path)
        return file.read()


def resolve(path: Path) -> Path:
    """Follow every link, or raise `OSError`. Only plain names may be missing, at the end."""
    existing = path
    while not os.path.lexists(existing) and existing != existing.parent:
        existing = existing.parent
    missing = path.relative_to(existing)
    if ".." in missing.parts:
        raise FileNotFoundError(f"The path cannot be followed: {path}")
    return Path(os.path.realpath(existing, strict=True), missing)


def read_resolved(path: Path, most: int) -> bytes:
    """Read the very file that `resolve` named: a link that has appeared since is an error."""
    _require_regular(path.lstat(), path)
    with open(path, "rb", opener=lambda _, flags: _open_without_links(path, flags)) as file:
        _require_regular(os.fstat(file.fileno()), path)
        return file.read(most)


def _open_without_links(path: Path, flags: int) -> int:
    if sys.platform == "win32":
        # While Python has a file open there, neither it nor its folders can be renamed.
        descriptor = os.open(path, flags)
        if resolve(path) == path and os.path.samestat(os.fstat(descriptor), path.stat()):
            return descriptor
        os.close(descriptor)
        raise OSError(f"The path has changed meanwhile: {path}")
    with ExitStack() as opened:
        folder = None
        for name in path.parent.parts:
            folder = os.open(name, _ONLY_TO_PASS | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            opened.callback(os.close, folder)
        return os.open(path.name, flags | os.O_NOFOLLOW | _NO_WAITING, dir_fd=folder)


def _require_regular(status: os.stat_result, path: Path) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(f"Not a regular file: {path}")
