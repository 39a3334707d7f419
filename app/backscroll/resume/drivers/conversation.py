"""The user's own Codex as a `Conversation`."""

import logging
import threading
from contextlib import suppress
from queue import SimpleQueue

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.live.choices import NO_EXTRAS, Answers, Extras, Option
from backscroll.live.conversation import Listener, Notice, Trouble, TurnEnded
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.codex import accounts
from backscroll.resume.drivers.codex.loaded_thread import LoadedThread, held
from backscroll.resume.drivers.codex.server import AppServer, CodexError, Stopped
from backscroll.resume.drivers.codex.turn import Turn
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.text import encodable
from backscroll_scanner.model import Thread
from backscroll_scanner.readers.registry import READERS

_log = logging.getLogger(__name__)


class CodexConversation:
    """Codex starts with the first message, and then holds the thread until `close`."""

    def __init__(self, thread: Thread, options: ResumeOptions, listener: Listener) -> None:
        self._thread, self._options, self._listener = thread, options, listener
        self._sent: SimpleQueue[tuple[str | None, threading.Event] | None] = SimpleQueue()
        self._stop = threading.Event()  # for every message that was sent since the last Stop
        self._loaded: LoadedThread | None = None
        self._turn: Turn | None = None
        self._worker = threading.Thread(target=self._work, name="codex", daemon=True)
        self._worker.start()

    def send(self, message: str | None, extras: Extras = NO_EXTRAS) -> None:
        self._sent.put((message, self._stop))

    def approve(self, approval_id: str, option: Option) -> None:
        if turn := self._turn:
            turn.approve(approval_id, option.allows)

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        """Codex's questions are declined."""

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
                self._answer(*sent)
        finally:
            self._release()

    def _answer(self, message: str | None, stop: threading.Event) -> None:
        answer: TurnEnded | Trouble
        try:
            if message:
                answer = self._run(encodable(message), stop)
            else:
                answer = accounts.of_interruption(self._thread.key)
        except CodexError as error:
            answer = Trouble(str(error), error.remedies)
        except UserError as error:
            answer = Trouble(str(error), (Remedy.RETRY, Remedy.TERMINAL))
        except Exception as error:
            _log.exception("The Codex driver failed")
            answer = Trouble(
                f"Backscroll could not follow Codex: {error!r}", (Remedy.RETRY, Remedy.TERMINAL)
            )
        if isinstance(answer, Trouble):
            self._release()
        self._listener(answer)

    def _run(self, message: str, stop: threading.Event) -> TurnEnded:
        if stop.is_set():
            raise Stopped
        loaded = self._connect(stop)
        self._turn = Turn(loaded, self._listener)
        ended = self._turn.run(message)
        self._tidy(loaded)
        return ended

    def _connect(self, stop: threading.Event) -> LoadedThread:
        if self._loaded and not self._loaded.server.failure:
            self._loaded.stop = stop
            return self._loaded
        self._release()
        thread, options = self._thread, self._options
        if not options.fork and READERS[thread.agent].is_held(thread):
            raise held()
        command = agent_command(thread, options)
        server = AppServer(replace(command, argv=(command.argv[0], "app-server")), thread.host)
        loaded = self._loaded = LoadedThread(server, thread, self._listener)
        loaded.stop = stop
        loaded.load(options)
        # If Codex has to be started again, it goes on in the fork rather than making another.
        self._thread = replace(thread, id=loaded.thread_id, key=loaded.key)
        self._options = replace(options, fork=False, unarchive=False)
        return loaded

    def _tidy(self, loaded: LoadedThread) -> None:
        """The turn is over whatever happens here; the next one will meet any trouble."""
        loaded.stop = threading.Event()
        with suppress(CodexError):
            paused = loaded.pause_goal()  # the turn may have set one
            loaded.record_branch()
            if not paused:
                return
            self._listener(Notice(paused))
        self._release()

    def _release(self) -> None:
        loaded, self._loaded = self._loaded, None
        if loaded:
            loaded.server.end()
