"""The process that loads the ACP SDK: orders come on standard input, and reports go out."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import BinaryIO

import msgspec

from backscroll.errors import UserError
from backscroll.resume.drivers.acp.client import Client
from backscroll.resume.drivers.acp.messages import Cancel, Open, Order, Prompt, Reply, Report
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import AgentProcess


def main() -> None:
    logging.disable()  # the SDK logs a traceback for each notification that it does not know
    # Whatever a library prints must not land among the reports.
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    asyncio.run(_serve(sys.stdin.buffer, reports))


async def _serve(lines: BinaryIO, reports: BinaryIO) -> None:
    def report(message: Report) -> None:
        with suppress(OSError):  # the parent has gone, and the end of the input will say so
            reports.write(msgspec.json.encode(message) + b"\n")
            reports.flush()

    def listen() -> None:
        for line in lines:
            if line.endswith(b"\n"):
                loop.call_soon_threadsafe(orders.put_nowait, msgspec.json.decode(line, type=Order))
        loop.call_soon_threadsafe(orders.put_nowait, None)

    async def reporting_trouble(work: Coroutine[None, None, None]) -> None:
        try:
            await work
        except Exception as error:
            report(AgentError.of(agent.failure or error, opening.label).trouble)

    opening = msgspec.json.decode(lines.readline(), type=Open)
    try:
        agent = AgentProcess(opening.label, opening.command, opening.host)
    except UserError as error:
        report(AgentError.of(error, opening.label).trouble)
        return
    loop, orders = asyncio.get_running_loop(), asyncio.Queue[Order | None]()
    threading.Thread(target=listen, daemon=True).start()
    client = Client(agent, opening, report)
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
