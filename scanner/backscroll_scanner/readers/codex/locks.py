"""Looks at a thread's writer lock. Taking it as a test could make a starting Codex fail."""

import os
import re
import struct
import sys
from pathlib import Path

from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.sources.regular import open_regular

_FOLDER = "thread-writer-locks"
_MOST_LIVE = 32
_FIRST_LOCKING_VERSION = (0, 147)
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.")
_BSD_FLOCK = "qqihh"  # start, length, pid, type, whence


def is_held(thread: Thread) -> bool | None:
    if thread.host is not None:
        return None
    lock = f"{thread.origin.path}/{_FOLDER}/{thread.id}.lock"
    try:
        return _is_locked(lock)
    except FileNotFoundError:
        return False if _takes_locks(thread.resume.agent_version) else None
    except (OSError, ValueError):
        return None


def maybe_held(root: Root) -> set[str]:
    """Give the ids of the threads that were locked last. A lock's file outlives a kill."""
    newest = sorted(root.list(_FOLDER), key=lambda lock: lock.mtime)[-_MOST_LIVE:]
    return {lock.name.removesuffix(".lock") for lock in newest}


def _takes_locks(version: str) -> bool:
    match = _VERSION.match(version)
    return match is not None and (int(match[1]), int(match[2])) >= _FIRST_LOCKING_VERSION


def _is_locked(lock: str) -> bool | None:
    inode = os.stat(lock).st_ino
    if sys.platform == "linux":
        # The device is left out: btrfs and overlayfs give `stat` another than they list here.
        holder = rf"^\d+: FLOCK +\w+ +WRITE +\S+ +\w+:\w+:{inode} "
        try:
            return re.search(holder, Path("/proc/locks").read_text(), re.MULTILINE) is not None
        except OSError:
            return None
    elif sys.platform == "darwin":
        import fcntl

        # Here `flock` and record locks share one table, so asking about one finds the other.
        question = struct.pack(_BSD_FLOCK, 0, 0, 0, fcntl.F_WRLCK, os.SEEK_SET)
        with open_regular(lock) as stream:
            answer = fcntl.fcntl(stream, fcntl.F_GETLK, question)
        return bool(struct.unpack(_BSD_FLOCK, answer)[3] != fcntl.F_UNLCK)
    else:
        # Windows refuses to read a locked file. A read that works is taken to prove nothing.
        with open_regular(lock) as stream:
            try:
                stream.read(1)
            except PermissionError:
                return True
        return None
