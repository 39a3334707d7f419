"""Keeps the user's MCP servers connected, and knows what they last offered."""

import asyncio
import time
import zlib
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import Struct

from backscroll.engine.tools.servers import Server
from backscroll.errors import UserError
from backscroll.text import api_name
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.backscroll.records import Declaration

if TYPE_CHECKING:
    from mcp.types import Tool

    from backscroll.engine.tools.link import Link

FRESH_SECONDS = 60


class Listing(Struct, frozen=True):
    """One server's tools. With an error it is not authoritative."""

    server: Server
    tools: tuple[Declaration, ...] = ()
    error: str = ""
    fetched_at: float = 0.0


class Integrations:
    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}
        self._links: dict[str, Link] = {}
        self._variables: Mapping[str, str] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def refresh(self, servers: Mapping[str, Server], variables: Mapping[str, str]) -> None:
        """Fetch each enabled server's list, unless a good one is fresh, and drop the others."""
        self._variables = variables
        enabled = {name: server for name, server in servers.items() if server.enabled}
        for name, link in list(self._links.items()):
            if enabled.get(name) != link.server:
                self._drop(name)
        if enabled:
            await asyncio.to_thread(import_module, "backscroll.engine.tools.link")
        listings = await asyncio.gather(*(self._listing(*entry) for entry in enabled.items()))
        self.listings = dict(zip(enabled, listings, strict=True))

    async def call(self, name: str, tool: str, arguments: Json) -> tuple[bool, str]:
        from backscroll.engine.tools.link import LinkError

        try:
            if not self._is_connected(name):
                await self._link(name, self.listings[name].server).list_tools()
            return await self._links[name].call(tool, arguments)
        except LinkError as error:
            raise UserError(unreachable(name, str(error))) from error

    async def close(self) -> None:
        await self.refresh({}, {})
        await asyncio.gather(*self._closing)

    async def _listing(self, name: str, server: Server) -> Listing:
        from backscroll.engine.tools.link import LinkError

        known = self.listings.get(name)
        fresh = known and not known.error and 0 <= time.time() - known.fetched_at < FRESH_SECONDS
        if known and fresh and self._is_connected(name):
            return known
        try:
            tools = await self._link(name, server).list_tools()
        except LinkError as error:
            return Listing(server, error=str(error))
        declarations = (_declaration(name, tool) for tool in tools if server.allows(tool.name))
        return Listing(server, tuple(declarations), fetched_at=time.time())

    def _is_connected(self, name: str) -> bool:
        return name in self._links and self._links[name].is_alive

    def _link(self, name: str, server: Server) -> "Link":
        from backscroll.engine.tools.link import Link

        if not self._is_connected(name):
            self._drop(name)
            self._links[name] = Link(server, self._variables)
        return self._links[name]

    def _drop(self, name: str) -> None:
        if link := self._links.pop(name, None):
            closing = asyncio.create_task(link.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)


def unreachable(name: str, error: str) -> str:
    return f"The integration {name} cannot be reached: {error.rstrip('.')}."


def _declaration(server: str, tool: "Tool") -> Declaration:
    name = _name_of(server, tool.name)
    return Declaration(name, tool.description or "", tool.input_schema, server, tool.name)


def _name_of(server: str, tool: str) -> str:
    """A name that had to be respelled gets a digest, so that `a.b` and `a/b` stay two tools."""
    name = f"mcp__{server}__{tool}"
    if api_name(name) == name:
        return name
    return f"{api_name(name)[:55]}_{zlib.crc32(name.encode()):08x}"
