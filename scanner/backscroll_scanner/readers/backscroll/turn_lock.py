"""The lock that every turn of a thread holds. The system frees it when its process dies.

It is a record lock, because those can be tested without being taken: looking never keeps a turn
from starting.
"""

import os
import sys
from pathlib import Path

from backscroll_scanner.sources.regular import open_regular

# Closing any descriptor of a file drops the process's record locks on it, so it must not look
# at the locks that it holds itself.
_held_here: dict[Path, int] = {}


def try_acquire(thread_file: Path) -> bool:
    lock = _lock_file(thread_file)
    if lock in _held_here:
        return False
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        _lock(descriptor)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError | PermissionError):
            return False
        raise
    _held_here[lock] = descriptor
    return True


def release(thread_file: Path) -> None:
    os.close(_held_here.pop(_lock_file(thread_file)))


def is_held(thread_file: Path) -> bool:
    lock = _lock_file(thread_file)
    if lock in _held_here:
        return True
    try:
        with open_regular(lock) as file:
            return _is_locked(file.fileno())
    except OSError:
        return False


def _lock_file(thread_file: Path) -> Path:
    return thread_file.resolve().with_suffix(".lock")


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        os.lockf(descriptor, os.F_TLOCK, 0)


def _is_locked(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            os.read(descriptor, 1)
        else:
            os.lockf(descriptor, os.F_TEST, 0)
    except (BlockingIOError, PermissionError):
        return True
    return False
