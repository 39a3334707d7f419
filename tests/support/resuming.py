"""Threads to resume, and ways to watch a resume."""

import os
import re
import select
import subprocess
import time
from contextlib import suppress
from queue import SimpleQueue
from types import SimpleNamespace

import psutil

from backscroll.live.choices import NO_EXTRAS
from backscroll.live.conversation import Trouble, TurnEnded
from backscroll.resume.conversations import open_conversation
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.readers.codex import READER
from tests.support.histories.codex import Rollout
from tests.support.reading import read_all
from tests.support.waiting import is_gone as is_gone
from tests.support.waiting import wait_until as wait_until

PATIENCE = 120


def read_thread(root, thread_id):
    return read_all(READER, root)[thread_id].thread


def written_thread(home, **options):
    rollout = Rollout(home / ".codex", **options).turn("Fix the cart.")
    return read_thread(rollout.root, rollout.id)


def bare_thread(agent, folder, root="/nowhere"):
    """A thread that is in no history."""
    origin, thread_id = Origin(None, agent, str(root)), "0f6c2a52-7d3e-4b1a-9c55-1d2e3f4a5b6c"
    file = f"{root}/{thread_id}.jsonl"
    folders = {"cwd": str(folder), "latest_cwd": str(folder)}
    return Thread(origin.key_of(thread_id), thread_id, origin, file, "", 0, 0, 0, **folders)


class Talk:
    """A conversation with the thread's own agent, and the updates that it has `seen`."""

    def __init__(self, thread, index=None, **options):
        self.seen, self._updates = [], SimpleQueue()
        options, index = ResumeOptions(**options), index or SimpleNamespace(thread=lambda _: thread)
        self.conversation = open_conversation("agent", thread, options, self._updates.put, index)

    def until(self, kind=TurnEnded | Trouble):
        while True:
            self.seen.append(update := self._updates.get(timeout=PATIENCE))
            if isinstance(update, kind):
                return update
            assert not isinstance(update, TurnEnded | Trouble), update

    def say(self, message, until=TurnEnded | Trouble, extras=NO_EXTRAS):
        self.conversation.send(message, extras)
        return self.until(until)

    def of(self, kind):
        return [update for update in self.seen if isinstance(update, kind)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.conversation.close()


class Terminal:
    """Runs a command on a pseudo-terminal of its own."""

    def __init__(self, argv, **options):
        self._master, slave = os.openpty()
        self._screen = b""
        self.process = subprocess.Popen(
            [
                "sh",
                "-c",
                f'exec <>{os.ttyname(slave)}; stty rows 40 cols 160; exec "$@"',
                "sh",
                *argv,
            ],
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            env=os.environ | {"TERM": "xterm"},
            **options,
        )
        os.close(slave)

    def expect(self, text):
        """Wait for text since the last wait. A full-screen program draws no spaces."""
        wanted, deadline = re.sub(r"\s", "", text).encode(), time.monotonic() + PATIENCE
        while wanted not in (shown := re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\s", b"", self._screen)):
            assert time.monotonic() < deadline, shown.decode(errors="replace")[-3000:]
            if select.select([self._master], [], [], 0.1)[0]:
                try:
                    output = os.read(self._master, 65536)
                except OSError:
                    raise AssertionError(self._screen) from None
                self._screen += output
                if b"\x1b[6n" in output:  # asks where the cursor is
                    self.type("\x1b[1;1R")
        self._screen = b""

    def type(self, keys):
        os.write(self._master, keys.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        self.process.kill()
        self.process.wait()
        os.close(self._master)
