"""Starts worker processes. It imports little, so that one can load while its parent does."""

import os
import subprocess

from backscroll_scanner.children import python_command
from backscroll_scanner.process_tree import ProcessTree

_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",  # numpy would start a thread for each core, and use none
    # glibc would hand each chunk's memory back, and fault it in again for the next.
    "MALLOC_TRIM_THRESHOLD_": str(16 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
}

_early: list[ProcessTree] = []


def start_one_early() -> None:
    """If no scan comes to use it, it ends with this process."""
    _early.append(_start())


def worker() -> ProcessTree:
    try:
        return _early.pop()
    except IndexError:
        return _start()


def _start() -> ProcessTree:
    return ProcessTree(
        python_command("backscroll_scanner.scan.worker"),
        stderr=subprocess.PIPE,  # never ours, which a stuck child would hold open
        env=os.environ | _TUNING,
    )
