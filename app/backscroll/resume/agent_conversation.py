"""The user's own agent as a `Conversation`, whichever driver is behind it."""

import threading
from contextlib import ExitStack, suppress
from queue import SimpleQueue

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.live.choices import NO_EXTRAS, Answers, Extras, Option
from backscroll.live.conversation import (
    Listener,
    Offered,
    Opened,
    Trouble,
    TurnEnded,
    TurnStarted,
    Update,
)
from backscroll.live.remedies import Remedy
from backscroll.resume import offers, trust
from backscroll.resume.drivers import summaries
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.errors import AgentError, OpenElsewhere, Stopped
from backscroll.resume.drivers.holders import is_open_elsewhere
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.drivers.turn import Turn
from backscroll.resume.options import ResumeOptions
from backscroll.resume.ways import driven_thread
from backscroll.storage import folders
from backscroll.text import encodable
from backscroll_scanner.model import Cause, Thread
from backscroll_scanner.readers.registry import READERS


class _Sent(Struct, frozen=True):
    message: str | None
    extras: Extras
    stop: threading.Event


class AgentConversation:
    """The agent starts with the first message, and then holds the thread until `close`."""

    def __init__(
        self, thread: Thread, options: ResumeOptions, listener: Listener, index: summaries.Index
    ) -> None:
        thread = driven_thread(thread, options)
        self._thread, self._options, self._listener, self._index = thread, options, listener, index
        self._driver, self._label = DRIVERS[thread.agent], READERS[thread.agent].label
        self._sent: SimpleQueue[_Sent | None] = SimpleQueue()
        self._stop = threading.Event()  # for every message that was sent since the last Stop
        self._connection: Connection | None = None
        self._held = ExitStack()  # the agent's process, and our lock on the thread
        self._loaded: Thread | None = None  # until a turn has begun in it
        self._prompts = 0  # how many the running agent knows of
        self._offered = Offered()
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
        except Exception as error:
            return AgentError.of(error, self._label).trouble

    def _run(self, message: str, extras: Extras, stop: threading.Event) -> TurnEnded:
        if stop.is_set():
            raise Stopped(self._label)
        if self._connection and (self._connection.process.failure or self._is_behind()):
            self._release()
        if not (connection := self._connection):
            extras = self._with_earlier_mode(extras)
            connection = self._connection = self._connect(stop)
        connection.process.stop = stop
        self._prompts += 1
        self._turn = connection.new_turn()
        ended = self._turn.run(message, extras)
        connection.process.stop = threading.Event()  # the turn is over, stopped or not
        # Only a new process is sure to see a new login.
        if not connection.after_turn() or ended.cause is Cause.AUTH:
            self._release()
        return ended

    def _connect(self, stop: threading.Event) -> Connection:
        thread, options = self._thread, self._with_trust()
        is_new = options.fork or options.start_in
        if not is_new:
            self._lock(thread)
            if is_open_elsewhere(thread):
                raise OpenElsewhere(can_fork=self._driver.can_fork)
        self._prompts = 0 if options.start_in else self._indexed_prompts()
        connection = self._driver.connect(thread, options, self._hear)
        self._held.callback(connection.process.end)
        connection.process.stop = stop
        loaded = connection.load()
        self._loaded = replace(loaded, key=loaded.origin.key_of(loaded.id))
        if is_new:
            self._lock(self._loaded)
        return connection

    def _hear(self, update: Update) -> None:
        # A new thread exists only from its first turn on. After that, a restart makes no other.
        if isinstance(update, TurnStarted) and self._loaded:
            self._thread, self._loaded = self._loaded, None
            self._options = replace(self._options, fork=False, unarchive=False, start_in=None)
            self._listener(Opened(self._thread.key, self._thread.id))
        elif isinstance(update, Offered):
            self._offered = update
            offers.keep(self._thread.origin, update)
        self._listener(update)

    def _with_earlier_mode(self, extras: Extras) -> Extras:
        """An agent that is started again would leave a mode such as Plan without a word."""
        modes = self._offered.modes
        can_be_set = any(choice.id == modes.current for choice in modes.choices)
        is_forgotten = can_be_set and not self._driver.keeps_mode
        return replace(extras, mode=extras.mode or modes.current) if is_forgotten else extras

    def _is_behind(self) -> bool:
        """If another program has added a turn, ours would start a branch that leaves it out."""
        return not self._driver.locks_threads and self._indexed_prompts() > self._prompts

    def _indexed_prompts(self) -> int:
        with suppress(UserError):  # the index has yet to hear of a new thread
            return self._index.thread(self._thread.key).prompts
        return 0

    def _with_trust(self) -> ResumeOptions:
        thread, options = self._thread, self._options
        folder = trust.folder_of(thread, options)
        if trust.agent_trusts(thread, folder):
            return replace(options, trust=False)  # there is nothing to tell it
        if options.trust or trust.user_trusts(thread, folder):
            return replace(options, trust=True)
        raise AgentError(
            f"{self._label} has not been told to trust {folder}. Started from here, it would not "
            "ask, and could run that folder's hooks and plugins.",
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
