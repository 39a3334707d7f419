"""A connection to one MCP server, over stdio or HTTP. Importing this loads the SDK."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import IO

import anyio
import httpx2
import mcp
from mcp import types
from mcp.client import Transport
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client

from backscroll.engine.tools.servers import Server
from backscroll.engine.tools.stdio import stdio_transport
from backscroll_scanner.reader_kit.values import Json, readable

_MOST_PAGES = 100
_LAST_WORDS_BYTES = 500


class LinkError(Exception):
    pass


class Link:
    """The SDK's client must be opened and closed by one task, so each link has its own."""

    def __init__(self, server: Server, variables: Mapping[str, str]) -> None:
        self.server = server
        self._variables = variables
        self._client: mcp.Client | None = None
        self._failure = ""
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    @property
    def is_alive(self) -> bool:
        return not (self._task.done() or self._scope.cancel_called)

    async def list_tools(self) -> list[types.Tool]:
        tools: list[types.Tool] = []
        cursor = None
        async with self._using(self.server.startup_timeout_sec) as client:
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    return tools
            raise ValueError(f"its list of tools has more than {_MOST_PAGES} pages")

    async def call(self, tool: str, arguments: Json) -> tuple[bool, str]:
        """Give whether the call succeeded, and its output."""
        async with self._using(self.server.tool_timeout_sec) as client:
            try:
                result = await client.call_tool(tool, arguments)
            except mcp.MCPError as error:
                if error.code == types.CONNECTION_CLOSED:
                    raise
                return False, str(error)
        text = "\n".join(map(_text_of, result.content)) or readable(result.structured_content)
        return not result.is_error, text

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    @asynccontextmanager
    async def _using(self, seconds: float) -> AsyncIterator[mcp.Client]:
        """A server that fails or hangs is given up, so that the next use connects afresh."""
        try:
            async with asyncio.timeout(seconds):
                await self._settled.wait()
                if self._client is None:
                    raise ConnectionError(self._failure)
                yield self._client
        except TimeoutError:
            self._scope.cancel()
            raise LinkError(f"it timed out after {seconds:g} seconds") from None
        except Exception as error:
            self._scope.cancel()
            raise LinkError(_describe(error)) from error

    async def _hold(self) -> None:
        with tempfile.TemporaryFile() as errors:
            try:
                with self._scope:
                    async with AsyncExitStack() as stack:
                        self._client = await self._connect(stack, errors)
                        self._settled.set()
                        await anyio.sleep_forever()
            except Exception as error:
                self._failure = f"{_describe(error)} {_last_words(errors)}".strip()
            finally:
                self._client = None
                self._settled.set()

    async def _connect(self, stack: AsyncExitStack, errors: IO[bytes]) -> mcp.Client:
        server = self.server
        if server.mistake:
            raise ValueError(f"its settings have a mistake: {server.mistake}")
        transport: Transport
        if server.command:
            # Never the thread's folder, whose files could then decide what `npx` or `python` runs.
            folder = server.cwd or str(Path.home())
            env = get_default_environment() | server.environment(self._variables)
            argv = (server.command, *server.args)
            transport = stdio_transport(argv, cwd=folder, env=env, errors=errors)
        elif server.url:
            http = httpx2.AsyncClient(headers=server.headers(self._variables), timeout=None)
            transport = streamable_http_client(
                server.url, http_client=await stack.enter_async_context(http)
            )
        else:
            raise ValueError("its settings have neither a command nor a url")
        client = mcp.Client(transport, cache=None, validate_tool_results=False)
        return await stack.enter_async_context(client)


def _text_of(part: types.ContentBlock) -> str:
    holder = getattr(part, "resource", part)
    return str(getattr(holder, "text", None) or getattr(holder, "uri", f"[{part.type}]"))


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _last_words(errors: IO[bytes]) -> str:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    return f"({lines[-1]})" if lines else ""
