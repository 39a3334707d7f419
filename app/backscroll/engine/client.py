"""The engine as a `Conversation`. Turns run in a child, so this module stays light."""

import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

import msgspec

from backscroll.engine.protocol import Approve, EngineOptions, Open, Request, Send, Stop
from backscroll.live.choices import NO_EXTRAS, Answers, Extras, Option
from backscroll.live.conversation import Listener, Opened, Trouble, TurnEnded, Update
from backscroll.live.remedies import Remedy
from backscroll.text import encodable
from backscroll_scanner.children import python_command
from backscroll_scanner.model import Thread
from backscroll_scanner.process_tree import ProcessTree

__all__ = ["EngineConversation", "EngineOptions"]

_CLOSING_SECONDS = 10
_decode = msgspec.json.Decoder(Update).decode


class EngineConversation:
    """Continues one of the engine's own threads in place, and any other in a new, linked one."""

    def __init__(self, thread: Thread, options: EngineOptions, listener: Listener) -> None:
        self._opening = Open(thread, options)
        self._listener = listener
        self._child: _Child | None = None

    def send(self, message: str | None, extras: Extras = NO_EXTRAS) -> None:
        request = Send(message and encodable(message))
        if not (self._child and self._child.tell(request)):
            # The successor of a child that died goes on in the thread which that one wrote to.
            written = self._child.written_id if self._child else None
            opening = msgspec.structs.replace(self._opening, continuation_id=written)
            self._child = _Child(opening, request, self._listener)

    def approve(self, approval_id: str, option: Option) -> None:
        if self._child:
            self._child.tell(Approve(approval_id, option.allows))

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        """The engine asks its questions in its replies."""

    def stop(self) -> None:
        if self._child:
            self._child.tell(Stop())

    def close(self) -> None:
        if self._child:
            self._child.end()


class _Child:
    """One engine process. It ends, with its commands, once its standard input is closed."""

    def __init__(self, opening: Open, first: Send, listener: Listener) -> None:
        self.written_id = opening.continuation_id
        self._listener = listener
        self._outbox: SimpleQueue[Open | Request | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._unanswered = 0
        self._listening = True
        self._process: ProcessTree | None = None
        self._outbox.put(opening)
        self.tell(first)
        self._reader = threading.Thread(target=self._run, name="engine", daemon=True)
        self._reader.start()

    def tell(self, request: Request) -> bool:
        """Say whether the process is still there to be told."""
        with self._lock:
            if self._listening:
                self._unanswered += isinstance(request, Send)
                self._outbox.put(request)
            return self._listening

    def end(self) -> None:
        self.tell(Stop())
        self._stop_listening()
        if threading.current_thread() is self._reader:
            return
        self._reader.join(_CLOSING_SECONDS)
        if self._reader.is_alive() and self._process:
            self._process.kill()
            self._reader.join(_CLOSING_SECONDS)

    def _stop_listening(self) -> None:
        with self._lock:
            self._listening = False
            self._outbox.put(None)

    def _run(self) -> None:
        try:
            cause = f"ended unexpectedly (status {self._converse()})"
        except OSError as error:
            cause = f"could not be started: {error}"
        self._stop_listening()
        for _ in range(self._unanswered):
            self._listener(
                Trouble(f"The engine {cause}. Finished steps are kept.", (Remedy.RETRY,))
            )

    def _converse(self) -> int:
        process = self._process = ProcessTree(python_command("backscroll.engine.child"))
        assert process.stdout is not None
        threading.Thread(target=self._write, args=(process.stdin,), daemon=True).start()
        try:
            with process.stdout as lines:
                for line in lines:
                    if line.endswith(b"\n"):
                        self._deliver(_decode(line))
            return process.wait()
        finally:
            process.kill()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while request := self._outbox.get():
                pipe.write(msgspec.json.encode(request) + b"\n")
                pipe.flush()

    def _deliver(self, update: Update) -> None:
        if isinstance(update, Opened):
            self.written_id = update.id
        elif isinstance(update, TurnEnded | Trouble):
            with self._lock:
                self._unanswered -= 1
        self._listener(update)
