"""A short-lived process that tries a model or, given none, the integrations."""

import asyncio
import shlex
import sys
from pathlib import Path

import msgspec

from backscroll.engine import providers
from backscroll.engine.endpoint import Endpoint
from backscroll.engine.providers.api import ModelError, Request
from backscroll.engine.setup import Findings, Integration
from backscroll.engine.tools.integrations import Integrations, Listing
from backscroll.engine.tools.servers import Server, own_agent_files, servers_in
from backscroll.errors import UserError
from backscroll.storage import folders
from backscroll_scanner.readers.backscroll.records import User


def main() -> None:
    endpoint = msgspec.json.decode(sys.stdin.buffer.read(), type=Endpoint | None)
    findings = asyncio.run(_try_model(endpoint) if endpoint else _try_integrations())
    sys.stdout.buffer.write(msgspec.json.encode(findings))
    sys.stdout.flush()


async def _try_model(endpoint: Endpoint) -> Findings:
    try:
        await providers.connect(endpoint).ask(Request("Answer in one word.", [User("Say OK.")]))
    except ModelError as error:
        return Findings(f"{error.cause.label}: {error}")
    return Findings()


async def _try_integrations() -> Findings:
    files = dict.fromkeys([folders.settings_file(), *own_agent_files().values()])
    groups = await asyncio.gather(*map(_try_file, files))
    return Findings(integrations=tuple(each for group in groups for each in group))


async def _try_file(file: Path) -> list[Integration]:
    try:
        servers = servers_in(file)
    except UserError as error:
        return [Integration(file.name, "", str(file), enabled=True, error=str(error))]
    integrations = Integrations()
    await integrations.refresh(servers)
    listings = integrations.listings
    await integrations.close()
    return [_described(name, server, file, listings.get(name)) for name, server in servers.items()]


def _described(name: str, server: Server, file: Path, listing: Listing | None) -> Integration:
    target = shlex.join((server.command, *server.args)) if server.command else server.url or ""
    if listing is None:
        return Integration(name, target, str(file), enabled=False)
    tools = tuple(tool.tool for tool in listing.tools)
    return Integration(name, target, str(file), True, not listing.error, tools, listing.error)
