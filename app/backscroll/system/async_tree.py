"""`backscroll_scanner.process_tree`, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from typing import IO

from backscroll_scanner.tether import CREATION_FLAGS, GRACE_SECONDS, Tether


class TreeProtocol(asyncio.SubprocessProtocol):
    """Subclass it to take the output, in `pipe_data_received`."""

    def __init__(self) -> None:
        self.exited: asyncio.Future[None] = asyncio.Future()
        self.finished: asyncio.Future[None] = asyncio.Future()  # and its pipes are closed too

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.finished.set_result(None)


@asynccontextmanager
async def process_tree(
    argv: Sequence[str],
    protocol: TreeProtocol,
    *,
    cwd: str | None,
    env: Mapping[str, str],
    stderr: int | IO[bytes] = asyncio.subprocess.PIPE,
    seconds_to_end: float = 0,
) -> AsyncIterator[asyncio.SubprocessTransport]:
    """Leaving the block closes its input, gives it `seconds_to_end`, and ends the whole tree."""
    transport, _ = await asyncio.get_running_loop().subprocess_exec(
        lambda: protocol,
        *argv,
        cwd=cwd,
        env=env,
        stderr=stderr,
        start_new_session=True,
        creationflags=CREATION_FLAGS,
    )
    with closing(transport):
        tether = Tether(transport.get_pid())
        try:
            yield transport
        finally:
            try:
                if seconds_to_end:
                    tether.gather()
                input_of(transport).close()
                await asyncio.wait([protocol.exited], timeout=seconds_to_end)
                tether.terminate()
                await asyncio.wait([protocol.finished], timeout=GRACE_SECONDS)
            finally:
                tether.kill()


def input_of(transport: asyncio.SubprocessTransport) -> asyncio.WriteTransport:
    pipe = transport.get_pipe_transport(0)
    assert isinstance(pipe, asyncio.WriteTransport)
    return pipe
