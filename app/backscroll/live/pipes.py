"""A child process's end of its talk with the window: one JSON message on each line."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class ParentPipes:
    """It takes over standard input and output."""

    def __init__(self) -> None:
        self._input = sys.stdin.buffer
        # Whatever a library prints must not land among the messages.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(self, message: object) -> None:
        with suppress(OSError):  # the parent has gone, and the end of the input will say so
            self._output.write(msgspec.json.encode(message) + b"\n")
            self._output.flush()

    def receive(self, kind: type[T]) -> T:
        return msgspec.json.decode(self._input.readline(), type=kind)

    def listen(self, kinds: Any, take: Callable[[Any], None], ended: Callable[[], None]) -> None:
        """Hand each further message, and then the input's end, to the running event loop."""
        loop = asyncio.get_running_loop()

        def read() -> None:
            for line in self._input:
                if line.endswith(b"\n"):
                    loop.call_soon_threadsafe(take, msgspec.json.decode(line, type=kinds))
            loop.call_soon_threadsafe(ended)

        threading.Thread(target=read, daemon=True).start()
