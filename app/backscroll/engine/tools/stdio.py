"""MCP over a child's standard streams. The SDK's own would leave the child if we were killed."""

import math
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import IO

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from backscroll.system.async_tree import TreeProtocol, input_of, process_tree
from backscroll_scanner.limits import MIB

_LINE_BYTES = 128 * MIB
_CLOSING_SECONDS = 2

Received = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Received], MemoryObjectSendStream[SessionMessage]]


@asynccontextmanager
async def stdio_transport(
    argv: Sequence[str], *, cwd: str, env: Mapping[str, str], errors: IO[bytes]
) -> AsyncIterator[Streams]:
    """`env` is the server's whole environment."""
    # Windows would look on our own PATH, and only for an `.exe`, whereas `npx` is a `.cmd`.
    argv = [shutil.which(argv[0], path=env.get("PATH")) or argv[0], *argv[1:]]
    deliver, received = anyio.create_memory_object_stream[Received](math.inf)
    send, outgoing = anyio.create_memory_object_stream[SessionMessage](math.inf)
    server = process_tree(
        argv, _Lines(deliver), cwd=cwd, env=env, stderr=errors, seconds_to_end=_CLOSING_SECONDS
    )

    async def write() -> None:
        async for item in outgoing:
            line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
            pipe.write(f"{line}\n".encode())

    with deliver, received, send, outgoing:
        running = AsyncExitStack()
        pipe = input_of(await running.enter_async_context(server))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(write)
                yield received, send
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await running.aclose()


class _Lines(TreeProtocol):
    def __init__(self, deliver: MemoryObjectSendStream[Received]) -> None:
        super().__init__()
        self._deliver = deliver
        self._unfinished = bytearray()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            line = (self._unfinished + end).decode(errors="replace")
            self._unfinished.clear()
            # Servers print banners and logs here too, and may go on after we have left.
            with suppress(ValueError, anyio.ClosedResourceError, anyio.BrokenResourceError):
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                self._deliver.send_nowait(SessionMessage(message))
        self._unfinished += rest
        if len(self._unfinished) > _LINE_BYTES:
            self._unfinished.clear()
            self._deliver.close()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._deliver.close()
