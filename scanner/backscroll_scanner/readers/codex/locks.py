"""Looks at a thread's writer lock. Taking it as a test could make a starting Codex fail."""

import os
import re
import struct
import sys
from pathlib import Path

from backscroll_scanner.model import Thread

_FIRST_LOCKING_VERSION = (0, 147)
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.")
_BSD_FLOCK = "qqihh"  # start, length, pid, type, whence


def is_held(thread: Thread) -> bool | None:
    if thread.host is not None:
        return None
    lock = f"{thread.origin.path}/thread-writer-locks/{thread.id}.lock"
    try:
        return _is_locked(lock)
    except FileNotFoundError:
        return False if _takes_locks(thread.resume.agent_version) else None
    except (OSError, ValueError):
        return None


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
        with open(lock, "rb") as stream:
            answer = fcntl.fcntl(stream, fcntl.F_GETLK, question)
        return bool(struct.unpack(_BSD_FLOCK, answer)[3] != fcntl.F_UNLCK)
    else:
        # Windows refuses to read a locked file. A read that works is taken to prove nothing.
        with open(lock, "rb", buffering=0) as stream:
            try:
                stream.read(1)
            except PermissionError:
                return True
        return None
