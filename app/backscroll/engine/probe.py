"""A short-lived process that tries a model or, given none, the integrations."""

import asyncio
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from backscroll.engine import providers
from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import usable_id, valid_history
from backscroll.engine.providers.api import Api, ModelError, Request
from backscroll.engine.providers.limits import limits_of
from backscroll.engine.setup import Findings, Integration
from backscroll.engine.tools.integrations import Integrations, Listing
from backscroll.engine.tools.servers import Server, own_agent_files, servers_in
from backscroll.errors import UserError
from backscroll.storage import folders
from backscroll.system.login import login_environment
from backscroll_scanner.model import Cause, Status
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    Call,
    Declaration,
    Item,
    Result,
    User,
)

_CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_TOOL = Declaration("get_weather", "Give a city's weather.", _CITY)


def main() -> None:
    endpoint = msgspec.json.decode(sys.stdin.buffer.read(), type=Endpoint | None)
    findings = asyncio.run(try_model(endpoint) if endpoint else _try_integrations())
    sys.stdout.buffer.write(msgspec.json.encode(findings))
    sys.stdout.flush()


async def try_model(endpoint: Endpoint) -> Findings:
    """Many a model answers a question, and fails only once a call's result goes back to it."""
    api = providers.connect(endpoint)
    messages: list[Item] = [User(f"Call {_TOOL.name} for the city Oslo, then say what it gave.")]
    try:
        if not (calls := await _take_step(api, messages)):
            return Findings(
                "The model answered, but called no tool. The engine needs one that can."
            )
        messages += (Result(call.id, call.name, Status.OK, "Sunny") for call in calls)
        await _take_step(api, messages)
    except ModelError as error:
        return Findings(f"{error.cause.label}: {error}")
    return Findings(context_tokens=(await limits_of(endpoint)).context)


async def _take_step(api: Api, messages: list[Item]) -> tuple[Call, ...]:
    reply = await api.ask(Request("Be brief.", valid_history(messages), [_TOOL]))
    if reply.stop != "finished":
        raise ModelError(Cause.PROVIDER_ERROR, reply.shortfall)
    calls = tuple(replace(call, id=usable_id(call.id, ())) for call in reply.calls)
    messages.append(Assistant(reply.text, calls, reply.reasoning(api.author)))
    return calls


async def _try_integrations() -> Findings:
    files = dict.fromkeys([folders.settings_file(), *own_agent_files().values()])
    variables = login_environment()
    groups = await asyncio.gather(*(_try_file(file, variables) for file in files))
    return Findings(integrations=tuple(each for group in groups for each in group))


async def _try_file(file: Path, variables: Mapping[str, str]) -> list[Integration]:
    try:
        servers = servers_in(file)
    except UserError as error:
        return [Integration(file.name, "", str(file), enabled=True, error=str(error))]
    integrations = Integrations()
    await integrations.refresh(servers, variables)
    listings = integrations.listings
    await integrations.close()
    return [_described(name, server, file, listings.get(name)) for name, server in servers.items()]


def _described(name: str, server: Server, file: Path, listing: Listing | None) -> Integration:
    target = shlex.join((server.command, *server.args)) if server.command else server.url or ""
    if listing is None:
        return Integration(name, target, str(file), enabled=False)
    tools = tuple(tool.tool for tool in listing.tools)
    return Integration(name, target, str(file), True, not listing.error, tools, listing.error)
