"""The engine's process: requests come on standard input, and updates go to standard output."""

import asyncio
import gc
import logging
import os
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from backscroll.engine.open_thread import OpenThread
from backscroll.engine.protocol import Approve, Open, Request, Send, Stop
from backscroll.live.conversation import ApprovalAsked, Listener, Trouble, TurnEnded
from backscroll.live.pipes import ParentPipes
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
    asyncio.run(_serve(ParentPipes()))


def _start_logging() -> None:
    logging.raiseExceptions = False  # a full disk
    with suppress(OSError):
        folders.log_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    if os.path.exists(_log_file()) and not os.path.isfile(_log_file()):  # a pipe would block
        return
    file = RotatingFileHandler(_log_file(), "a", MIB, 1, "utf-8", delay=True)
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[file])


async def _serve(parent: ParentPipes) -> None:
    engine, parent_gone = Engine(parent.receive(Open), parent.send), asyncio.Event()
    parent.listen(Request, engine.handle, parent_gone.set)
    await parent_gone.wait()
    await engine.close()
    os._exit(0)  # without waiting for a thread that loads an SDK, or hangs on a mount


def _log_file() -> os.PathLike[str]:
    return folders.log_folder() / "engine.log"
