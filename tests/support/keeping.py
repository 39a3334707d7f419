"""For tests of what the user saves and shares."""

import signal
from contextlib import contextmanager

import pytest

from backscroll.sharing.contract import event_json

# Put together here, so that no scanner takes this file for a leak.
TAIL = "Zq8xLm2Vb7Rt5Yw1Nc4Kd9Hs3Jf6Pg0AeUo1"
SECRET = "sk-" + "proj-" + TAIL


@contextmanager
def full_disk(room):
    """The kernel refuses to let any file of this process grow past `room` bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def scanned(library, thread_id):
    assert library.scan() == []
    return library.thread(thread_id)


def transcript(library, thread):
    return [event_json(event) for event in library.events(thread)]
