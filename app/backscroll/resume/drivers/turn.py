"""Follows one turn of an agent, and passes it on as updates."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from backscroll.live.choices import Answers, Extras, Option
from backscroll.live.conversation import (
    ApprovalAsked,
    Listener,
    QuestionsAsked,
    Retrying,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    TurnStarted,
    Withdrawn,
)
from backscroll.resume.drivers import summaries
from backscroll.resume.drivers.errors import AgentError, Stopped
from backscroll.resume.drivers.process import AgentProcess
from backscroll_scanner.model import Action, Cause, Event, Failure, Kind, State, Status
from backscroll_scanner.reader_kit.toolbox import Toolbox
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, readable

_STOPPING_SECONDS = 10


class Approval(Struct, frozen=True):
    asked: ApprovalAsked
    reply: Callable[[Option], Json]  # gives the message that tells the agent


class Form(Struct, frozen=True):
    asked: QuestionsAsked
    reply: Callable[[Answers | None], Json]


def tool_call(toolbox: Toolbox, name: str, arguments: object) -> Event:
    action, key = toolbox.get(name, (Action.OTHER, ""))
    given = as_text(as_dict(arguments).get(key)) or readable(arguments)
    return Event(Kind.TOOL, name=name, action=action, input=given)


class Turn(ABC):
    """A driver supplies the three abstract methods, and reports through the protected ones.

    `run` blocks; `approve` and `answer` are for any other thread.
    """

    def __init__(self, process: AgentProcess, listener: Listener) -> None:
        self._process, self._listener = process, listener
        self._taken = False  # the agent has the message
        self._streamed = ""  # the text that is not finished
        self._reply = ""  # the last text since the last tool call
        self._retries = 0
        self._tools: dict[str, Event] = {}
        self._waiting: dict[str, Approval | Form] = {}
        self._stopped_at: float | None = None

    @abstractmethod
    def _begin(self, message: str, extras: Extras) -> None:
        """Set the model and the mode, and send the message."""

    @abstractmethod
    def _take(self, received: Json) -> TurnEnded | None:
        """Report one of the agent's messages. If it is the turn's last, give the ending."""

    @abstractmethod
    def _interrupt(self) -> None:
        """Ask the agent to stop, and do not wait for it."""

    def run(self, message: str, extras: Extras) -> TurnEnded:
        self._begin(message, extras)
        try:
            while True:
                self._heed_stop()
                if (received := self._receive()) and (ended := self._take(received)):
                    return ended
        finally:
            self._waiting.clear()
            self._finish_text(discarded=True)

    def approve(self, approval_id: str, option: Option) -> None:
        if isinstance(waiting := self._waiting.pop(approval_id, None), Approval):
            self._process.send(waiting.reply(option))

    def answer(self, questions_id: str, answers: Answers | None) -> None:
        if isinstance(waiting := self._waiting.pop(questions_id, None), Form):
            self._process.send(waiting.reply(answers))

    @property
    def _stopping(self) -> bool:
        return self._stopped_at is not None

    def _receive(self) -> Json | None:
        return self._process.receive()

    def _heed_stop(self) -> None:
        if not self._process.stop.is_set():
            return
        if self._stopped_at is None:
            self._stopped_at = time.monotonic()
            self._waiting.clear()
            self._interrupt()
        elif time.monotonic() - self._stopped_at > _STOPPING_SECONDS:
            label = self._process.label
            raise AgentError(
                f"{label} did not stop, and was ended. A command may still be running."
            )

    # What happened

    def _mark_taken(self) -> None:
        if not self._taken:
            self._taken = True
            self._listener(TurnStarted())

    def _stream(self, text: str) -> None:
        self._mark_taken()
        if text:
            self._streamed += text
            self._listener(TextDelta(text))

    def _take_text(self, whole: str) -> None:
        """Finish a text, which may or may not have been streamed."""
        self._stream("" if self._streamed else whole)
        self._finish_text()
        self._reply = whole if whole.strip() else self._reply

    def _finish_text(self, *, discarded: bool = False) -> None:
        text, self._streamed = self._streamed, ""
        if text:
            self._listener(TextFinished(discarded))
        if text.strip() and not discarded:
            self._reply = text

    def _start_tool(self, call_id: str, tool: Event) -> None:
        """A call may be told of again, as more of it becomes known."""
        self._mark_taken()
        if not (known := self._tools.get(call_id)):
            self._finish_text()
            self._reply = ""
        if not known or (known.status is Status.UNFINISHED and known.input != tool.input):
            self._listener(ToolStarted(call_id, tool.name, tool.input, tool.action))
        self._tools[call_id] = replace(tool, status=Status.UNFINISHED)

    def _finish_tool(self, call_id: str, status: Status, output: str) -> None:
        if tool := self._tools.get(call_id):
            self._tools[call_id] = replace(tool, status=status, output=output)
            self._listener(ToolFinished(call_id, status))

    def _ask(self, request: Approval | Form) -> None:
        self._mark_taken()
        if not self._stopping:
            self._waiting[request.asked.id] = request
            self._listener(request.asked)

    def _withdraw(self, request_id: str) -> None:
        if self._waiting.pop(request_id, None):
            self._listener(Withdrawn(request_id))

    def _retry(self, reason: str, seconds: float = 0) -> None:
        self._retries += 1
        self._finish_text(discarded=True)
        self._listener(Retrying(reason, self._retries, seconds))

    # How it ended

    def _completed(self) -> TurnEnded:
        self._mark_taken()
        self._finish_text()
        if self._tools and not self._reply:
            return summaries.of_silent_turn(self._tools.values())
        return TurnEnded(State.COMPLETED, self._reply)

    def _interrupted(self) -> TurnEnded:
        if not self._taken:
            raise Stopped(self._process.label)
        for call_id, tool in self._tools.items():
            if tool.status is Status.UNFINISHED:
                self._listener(ToolFinished(call_id, Status.UNFINISHED))
        return TurnEnded(State.INTERRUPTED, self._reply or None, Cause.STOPPED_BY_USER)

    def _failed(self, failure: Failure) -> TurnEnded:
        label = self._process.label
        if not self._taken:
            raise AgentError(f"{label} could not begin the turn: {failure.message}")
        reply = f"{failure.cause.label}: {failure.message}"
        if failure.cause is Cause.AUTH:
            reply += f"\n\nLog in again with {label} itself, in a terminal."
        return TurnEnded(State.FAILED, reply, failure.cause, reply_is_ours=True)
