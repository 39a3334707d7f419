"""The engine's process: requests come on standard input, and updates go to standard output."""

import asyncio
import gc
import logging
import os
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from typing import BinaryIO

import msgspec

from backscroll.engine.open_thread import OpenThread
from backscroll.engine.protocol import Approve, Open, Request, Send, Stop
from backscroll.live.conversation import ApprovalAsked, Listener, Trouble, TurnEnded, Update
from backscroll.live.remedies import Remedy
from backscroll.storage import folders
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Cause, State

_CLOSING_SECONDS = 6
_OBJECTS_PER_COLLECTION = 100_000  # by default, a long history has the whole SDK swept every round
_log = logging.getLogger(__name__)


class Engine:
    """Answers each message in its turn, and stays ready for Stop and approvals meanwhile."""

    def __init__(self, opening: Open, emit: Listener) -> None:
        self._emit = emit
        self._thread = OpenThread(opening, emit, self._ask)
        self._turns: list[asyncio.Task[TurnEnded | Trouble]] = []
        self._one_at_a_time = asyncio.Lock()
        self._approvals: dict[str, asyncio.Future[bool]] = {}

    def handle(self, request: Request) -> None:
        match request:
            case Send(message=message):
                self._turns.append(asyncio.create_task(self._answer(message)))
                self._turns[-1].add_done_callback(self._report)
            case Approve(id=approval_id, approved=approved):
                if (answer := self._approvals.get(approval_id)) and not answer.done():
                    answer.set_result(approved)
            case Stop():
                self._interrupt(Cause.STOPPED_BY_USER)

    async def close(self) -> None:
        """A parent that leaves on purpose has sent Stop, so one that has not was killed."""
        self._interrupt(Cause.KILLED)
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await asyncio.gather(*self._turns, return_exceptions=True)
                await self._thread.close()

    async def _answer(self, message: str | None) -> TurnEnded | Trouble:
        async with self._one_at_a_time:
            return await self._thread.answer(message)

    def _interrupt(self, cause: Cause) -> None:
        for turn in self._turns:
            if not turn.cancelling():  # a second Stop must not cut the close short
                self._thread.interruption = cause
                turn.cancel()

    def _report(self, turn: asyncio.Task[TurnEnded | Trouble]) -> None:
        self._turns.remove(turn)
        if turn.cancelled():
            self._emit(TurnEnded(State.INTERRUPTED, cause=Cause.STOPPED_BY_USER))
        elif error := turn.exception():
            _log.error("The turn could not be run", exc_info=error)
            self._emit(
                Trouble(f"The engine failed: {error!r}. See {_log_file()}.", (Remedy.RETRY,))
            )
        else:
            self._emit(turn.result())

    async def _ask(self, question: ApprovalAsked) -> bool:
        answer = self._approvals[question.id] = asyncio.Future[bool]()
        self._emit(question)
        try:
            return await answer
        finally:
            del self._approvals[question.id]


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    _start_logging()
    # Whatever a library prints must not land among the updates.
    updates = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    asyncio.run(_serve(sys.stdin.buffer, updates))


def _start_logging() -> None:
    logging.raiseExceptions = False  # a full disk
    with suppress(OSError):
        folders.log_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    if os.path.exists(_log_file()) and not os.path.isfile(_log_file()):  # a pipe would block
        return
    file = RotatingFileHandler(_log_file(), "a", MIB, 1, "utf-8", delay=True)
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[file])


async def _serve(requests: BinaryIO, updates: BinaryIO) -> None:
    def emit(update: Update) -> None:
        with suppress(OSError):  # the parent has gone, and the end of the input will say so
            updates.write(msgspec.json.encode(update) + b"\n")
            updates.flush()

    def listen() -> None:
        for line in requests:
            if line.endswith(b"\n"):
                loop.call_soon_threadsafe(engine.handle, msgspec.json.decode(line, type=Request))
        loop.call_soon_threadsafe(parent_gone.set)

    loop, parent_gone = asyncio.get_running_loop(), asyncio.Event()
    engine = Engine(msgspec.json.decode(requests.readline(), type=Open), emit)
    threading.Thread(target=listen, daemon=True).start()
    await parent_gone.wait()
    await engine.close()
    os._exit(0)  # without waiting for a thread that loads an SDK, or hangs on a mount


def _log_file() -> os.PathLike[str]:
    return folders.log_folder() / "engine.log"
