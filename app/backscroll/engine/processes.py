"""Runs a program with a time limit and bounded output, and leaves nothing of it behind."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct

from backscroll.system.async_tree import TreeProtocol, input_of, process_tree
from backscroll_scanner.limits import MIB

FLOOD_BYTES = 128 * MIB
_ERROR_BYTES = 4000

# The command takes the shell's place, beside a watcher that ends their process group once
# standard input closes. It is for the far side of ssh, where no process tree reaches.
_WATCHED = """
exec 3<&0 </dev/null
(trap '' TERM; read -r _ <&3; kill -s TERM 0; sleep 1; kill -s KILL 0) >/dev/null 2>&1 &
exec "$(command -v bash || echo sh)" -c "$1" 3<&- 2>&1
"""


class Finished(Struct, frozen=True):
    status: int | None
    head: bytes
    left_out: int  # bytes between the head and the tail
    tail: bytes
    errors: str  # the end of its standard error, where ssh says its own piece
    ended_for: Literal["time", "output"] | None = None

    @property
    def text(self) -> str:
        gap = f"\n[… {self.left_out:,} bytes left out …]\n".encode() if self.left_out else b""
        return (self.head + gap + self.tail).decode(errors="replace")


def watched(command: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", _WATCHED, "sh", command)


async def run_program(
    argv: Sequence[str],
    *,
    cwd: str | None,
    env: Mapping[str, str],
    seconds: float,
    keep: int,
    stdin: bytes | None = None,
) -> Finished:
    """Keep `keep` bytes of its output. Without `stdin`, its input stays open while it runs."""
    program = _Program(keep)
    async with process_tree(argv, program, cwd=cwd, env=env) as transport:
        if stdin is not None:
            input_of(transport).write(stdin)
            input_of(transport).write_eof()
        ends = (program.exited, program.flooded)
        in_time, _ = await asyncio.wait(ends, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    ended_for: Literal["time", "output"] | None = None
    if program.exited not in in_time:
        ended_for = "output" if in_time else "time"
    head, tail = bytes(program.head), program.tail
    left_out = program.size - len(head) - len(tail)
    errors = program.errors.decode(errors="replace")
    return Finished(transport.get_returncode(), head, left_out, tail, errors, ended_for)


class _Program(TreeProtocol):
    def __init__(self, keep: int) -> None:
        super().__init__()
        self.head, self.tail, self.errors, self.size = bytearray(), b"", b"", 0
        self.flooded: asyncio.Future[None] = asyncio.Future()
        self._half = keep // 2

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-_ERROR_BYTES:]
            return
        self.size += len(data)
        room = self._half - len(self.head)
        self.head += data[:room]
        self.tail = (self.tail + data[room:])[-self._half :]
        if self.size > FLOOD_BYTES and not self.flooded.done():
            self.flooded.set_result(None)
