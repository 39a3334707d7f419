"""Finds where a path on this machine really leads, and reads that file and no other."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from backscroll_scanner.sources.regular import require_regular

_ONLY_TO_PASS: int = getattr(os, "O_PATH", os.O_RDONLY)  # needs no right to list the folder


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
    require_regular(path, path.stat().st_mode)  # merely opening a device can act on it
    with open(path, "rb", opener=lambda _, flags: _open_without_links(path, flags)) as file:
        require_regular(path, os.fstat(file.fileno()).st_mode)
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
        return os.open(path.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
