"""The process that loads the ACP SDK: orders come on standard input, and reports go out."""

import asyncio
import logging
import os
from collections.abc import Coroutine

from backscroll.errors import UserError
from backscroll.live.pipes import ParentPipes
from backscroll.resume.drivers.acp.client import Client
from backscroll.resume.drivers.acp.messages import Cancel, Open, Order, Prompt, Reply
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import AgentProcess


def main() -> None:
    logging.disable()  # the SDK logs a traceback for each notification that it does not know
    asyncio.run(_serve(ParentPipes()))


async def _serve(parent: ParentPipes) -> None:
    async def reporting_trouble(work: Coroutine[None, None, None]) -> None:
        try:
            await work
        except Exception as error:
            parent.send(AgentError.of(agent.failure or error, opening.label).trouble)

    opening = parent.receive(Open)
    try:
        agent = AgentProcess(opening.label, opening.command, opening.host)
    except UserError as error:
        parent.send(AgentError.of(error, opening.label).trouble)
        return
    orders = asyncio.Queue[Order | None]()
    parent.listen(Order, orders.put_nowait, lambda: orders.put_nowait(None))
    client = Client(agent, opening, parent.send)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(reporting_trouble(client.open()))
        while order := await orders.get():
            match order:
                case Prompt():
                    tasks.create_task(reporting_trouble(client.prompt(order)))
                case Cancel():
                    tasks.create_task(reporting_trouble(client.cancel()))
                case Reply():
                    client.take_reply(order)
        agent.end()
        os._exit(0)  # without waiting for tasks that wait for the agent
