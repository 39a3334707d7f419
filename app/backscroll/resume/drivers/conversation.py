"""The user's own agent as a `Conversation`, whichever driver is behind it."""

import logging
import threading
import uuid
from contextlib import ExitStack
from queue import SimpleQueue

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.live.choices import NO_EXTRAS, Answers, Extras, Option
from backscroll.live.conversation import Listener, Opened, Trouble, TurnEnded
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers import summaries
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.errors import AgentError, OpenElsewhere, Stopped
from backscroll.resume.drivers.holders import is_open_elsewhere
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.drivers.turn import Turn
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.storage import folders
from backscroll.text import encodable
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.readers.registry import READERS

_log = logging.getLogger(__name__)


class _Sent(Struct, frozen=True):
    message: str | None
    extras: Extras
    stop: threading.Event


class AgentConversation:
    """The agent starts with the first message, and then holds the thread until `close`."""

    def __init__(
        self, thread: Thread, options: ResumeOptions, listener: Listener, index: summaries.Index
    ) -> None:
        if options.start_in:
            thread = _blank(options.start_in, options.folder or thread.latest_cwd or thread.cwd)
        self._thread, self._options, self._listener, self._index = thread, options, listener, index
        self._driver, self._label = DRIVERS[thread.agent], READERS[thread.agent].label
        self._sent: SimpleQueue[_Sent | None] = SimpleQueue()
        self._stop = threading.Event()  # for every message that was sent since the last Stop
        self._connection: Connection | None = None
        self._held = ExitStack()  # the agent's process, and our lock on the thread
        self._turn: Turn | None = None
        self._worker = threading.Thread(target=self._work, name="agent", daemon=True)
        self._worker.start()

    def send(self, message: str | None, extras: Extras = NO_EXTRAS) -> None:
        self._sent.put(_Sent(message, extras, self._stop))

    def approve(self, approval_id: str, option: Option) -> None:
        if turn := self._turn:
            turn.approve(approval_id, option)

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        if turn := self._turn:
            turn.answer(questions_id, answers and [list(map(encodable, each)) for each in answers])

    def stop(self) -> None:
        stop, self._stop = self._stop, threading.Event()
        stop.set()

    def close(self) -> None:
        self.stop()
        self._sent.put(None)
        if threading.current_thread() is not self._worker:
            self._worker.join()

    def _work(self) -> None:
        try:
            while sent := self._sent.get():
                outcome = self._outcome_of(sent)
                if isinstance(outcome, Trouble):
                    self._release()
                self._listener(outcome)
        finally:
            self._release()

    def _outcome_of(self, sent: _Sent) -> TurnEnded | Trouble:
        try:
            if not sent.message:
                return summaries.of_interruption(self._index, self._thread.key)
            return self._run(encodable(sent.message), sent.extras, sent.stop)
        except AgentError as error:
            return error.trouble
        except (UserError, OSError) as error:
            return AgentError(str(error)).trouble
        except Exception as error:
            _log.exception("The driver for %s failed", self._label)
            return AgentError(f"Backscroll could not follow {self._label}: {error!r}").trouble

    def _run(self, message: str, extras: Extras, stop: threading.Event) -> TurnEnded:
        if stop.is_set():
            raise Stopped(self._label)
        if self._connection and self._connection.process.failure:
            self._release()
        connection = self._connection = self._connection or self._connect(stop)
        connection.process.stop = stop
        self._turn = connection.new_turn()
        ended = self._turn.run(message, extras)
        connection.process.stop = threading.Event()  # the turn is over, stopped or not
        if not connection.after_turn():
            self._release()
        return ended

    def _connect(self, stop: threading.Event) -> Connection:
        thread, options = self._thread, self._options
        is_new = options.fork or options.start_in
        self._require_trust()
        if not is_new:
            self._lock(thread)
            if is_open_elsewhere(thread):
                raise OpenElsewhere(can_fork=self._driver.can_fork)
        connection = self._driver.connect(thread, options, self._listener)
        self._held.callback(connection.process.end)
        connection.process.stop = stop
        loaded = connection.load()
        # If the agent has to be started again, it goes on in the new thread and makes no other.
        self._thread = replace(loaded, key=loaded.origin.key_of(loaded.id))
        self._options = replace(options, fork=False, unarchive=False, start_in=None)
        if is_new:
            self._lock(self._thread)
        self._listener(Opened(self._thread.key, self._thread.id))
        return connection

    def _require_trust(self) -> None:
        if not (folder := agent_command(self._thread, self._options).cwd):
            raise AgentError("This thread records no folder.", Remedy.TERMINAL)
        if not (self._options.trust or self._driver.trusts(self._thread, folder)):
            raise AgentError(
                f"{self._label} has not been told to trust {folder}. Started from here, it would "
                "use that folder's settings and run its hooks without asking.",
                Remedy.TRUST,
                Remedy.TERMINAL,
            )

    def _lock(self, thread: Thread) -> None:
        """Keep another window or command of ours away."""
        lock = FileLock(folders.cache_folder() / "conversations" / f"{thread.key}.lock")
        try:
            self._held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            raise OpenElsewhere(can_fork=self._driver.can_fork) from None

    def _release(self) -> None:
        self._connection = None
        self._held.close()


def _blank(origin: Origin, folder: str | None) -> Thread:
    thread_id = str(uuid.uuid4())
    return Thread(origin.key_of(thread_id), thread_id, origin, "", "", 0, 0, 0, cwd=folder)
