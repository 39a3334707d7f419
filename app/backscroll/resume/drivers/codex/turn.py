"""Follows one of Codex's turns, and passes it on as updates."""

import re
import time
from queue import Empty

from backscroll.live.conversation import (
    Listener,
    Notice,
    Retrying,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    TurnStarted,
)
from backscroll.resume.drivers.codex import accounts, requests, server
from backscroll.resume.drivers.codex.items import tool_event
from backscroll.resume.drivers.codex.loaded_thread import LoadedThread
from backscroll.resume.drivers.codex.server import CodexError, Stopped
from backscroll_scanner.model import Action, Cause, Event, State, Status
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, embedded, readable
from backscroll_scanner.readers.codex.failures import failure_of

_STOPPING_SECONDS = 10


class Turn:
    """`run` blocks; `approve` is for any other thread."""

    def __init__(self, loaded: LoadedThread, listener: Listener) -> None:
        self._loaded, self._server, self._listener = loaded, loaded.server, listener
        self._id = ""
        self._running = False  # Codex can interrupt it
        self._taken = False  # the message is in the history
        self._streaming = False
        self._reply = ""  # the text since the last tool call
        self._retries = 0
        self._tools: dict[str, Event] = {}
        self._tools_of_all: dict[str, Event] = {}  # those of sub-agents too
        self._questions: dict[str, tuple[Json, requests.Question]] = {}
        self._unapproved: set[str] = set()  # items that cannot have started
        self._heard_at = time.monotonic()
        self._pinged = False
        self._stopped_at: float | None = None

    def run(self, message: str) -> TurnEnded:
        self._id = self._loaded.start_turn(message)
        self._heard_at = time.monotonic()
        try:
            while True:
                received = self._receive()
                method, params = as_text(received.get("method")), as_dict(received.get("params"))
                if "id" in received:
                    self._take_request(received)
                elif method == "turn/completed" and self._is_ours(params):
                    return self._end(as_dict(params.get("turn")))
                else:
                    self._take_notification(method, params)
        finally:
            self._questions.clear()
            self._finish_text(discarded=True)

    def approve(self, approval_id: str, approved: bool) -> None:
        if pending := self._questions.pop(approval_id, None):
            request, question = pending
            if approved:
                self._unapproved.discard(_item_of(request))
            self._server.send({"id": request["id"], **(question.yes if approved else question.no)})

    def _receive(self) -> Json:
        while True:
            self._heed_stop()
            try:
                received = self._server.messages.get(timeout=server.POLL_SECONDS)
            except Empty:
                self._heed_silence()
                continue
            if isinstance(received, CodexError):
                raise received
            self._hear()
            return received

    def _heed_stop(self) -> None:
        if not self._loaded.stop.is_set():
            return
        if not self._running and not self._taken:
            raise Stopped
        if self._stopped_at is None:
            self._stopped_at = time.monotonic()
            self._questions.clear()
            self._server.request("turn/interrupt", threadId=self._loaded.thread_id, turnId=self._id)
        elif time.monotonic() - self._stopped_at > _STOPPING_SECONDS:
            raise CodexError("Codex did not stop, and was ended. A command may still be running.")

    def _heed_silence(self) -> None:
        """A model may think for minutes, so ask Codex something to see whether it is alive."""
        if time.monotonic() - self._heard_at < server.ANSWER_SECONDS:
            return
        if self._pinged:
            raise CodexError(f"Codex has not answered for {2 * server.ANSWER_SECONDS:g} seconds.")
        self._heard_at, self._pinged = time.monotonic(), True
        self._server.request("thread/loaded/list").add_done_callback(lambda _: self._hear())

    def _hear(self) -> None:
        self._heard_at, self._pinged = time.monotonic(), False

    def _is_ours(self, params: Json) -> bool:
        turn_id = params.get("turnId") or as_dict(params.get("turn")).get("id") or self._id
        thread_id = params.get("threadId") or self._loaded.thread_id
        return (thread_id, turn_id) == (self._loaded.thread_id, self._id)

    def _take_request(self, request: Json) -> None:
        self._mark_taken()
        self._unapproved.add(_item_of(request))
        match requests.consider(request, self._tools_of_all):
            case requests.Declined(notice, answer):
                self._server.send({"id": request["id"], **answer})
                self._listener(Notice(notice))
            case question if self._stopped_at is None:
                self._questions[question.asked.id] = request, question
                self._listener(question.asked)

    def _take_notification(self, method: str, params: Json) -> None:
        item = as_dict(params.get("item"))
        item_id, tool = as_text(item.get("id")), tool_event(item)
        if tool:
            self._tools_of_all[item_id] = tool
        if method == "serverRequest/resolved":
            self._questions.pop(str(params.get("requestId")), None)
        if not self._is_ours(params):
            return
        match method:
            case "turn/started":
                self._running = True
            case "item/started" | "item/completed" if tool:
                self._take_tool(item_id, tool, finished=method == "item/completed")
            case "item/completed" if item.get("type") == "userMessage":
                self._mark_taken()
            case "item/agentMessage/delta":
                self._mark_taken()
                self._streaming = True
                self._listener(TextDelta(as_text(params.get("delta"))))
            case "item/completed" if item.get("type") in ("agentMessage", "plan"):
                self._take_text(as_text(item.get("text")))
            case "error" if params.get("willRetry"):
                self._retries += 1
                self._finish_text(discarded=True)
                error = as_dict(params.get("error"))
                reason = as_text(error.get("additionalDetails")) or as_text(error.get("message"))
                self._listener(Retrying(reason, self._retries, 0))
            case "warning":
                self._listener(Notice(as_text(params.get("message"))))

    def _take_tool(self, item_id: str, tool: Event, finished: bool) -> None:
        self._mark_taken()
        if item_id not in self._tools:
            self._reply = ""
            self._listener(ToolStarted(item_id, tool.name, tool.input, tool.action))
        self._tools[item_id] = tool
        if finished:
            self._listener(ToolFinished(item_id, tool.status or Status.OK))

    def _take_text(self, text: str) -> None:
        self._mark_taken()
        if text and not self._streaming:
            self._streaming = True
            self._listener(TextDelta(text))
        self._reply = text if text.strip() else self._reply
        self._finish_text()

    def _finish_text(self, discarded: bool = False) -> None:
        if self._streaming:
            self._streaming = False
            self._listener(TextFinished(discarded))

    def _mark_taken(self) -> None:
        if not self._taken:
            self._taken = True
            self._listener(TurnStarted())

    def _end(self, turn: Json) -> TurnEnded:
        if turn.get("status") == "interrupted":
            return self._interrupted()
        if turn.get("status") == "failed":
            return self._failed(as_dict(turn.get("error")))
        self._mark_taken()
        if self._tools and not self._reply:
            return accounts.of_silent_turn(self._tools.values())
        return TurnEnded(State.COMPLETED, self._reply)

    def _interrupted(self) -> TurnEnded:
        if not self._taken:
            raise Stopped
        for item_id, tool in self._tools.items():
            if tool.status is Status.UNFINISHED:
                self._listener(ToolFinished(item_id, Status.UNFINISHED))
                if tool.action is Action.RUN and item_id not in self._unapproved:
                    self._listener(Notice(f"This command may still be running: {tool.input}"))
        return TurnEnded(State.INTERRUPTED, self._reply or None, Cause.STOPPED_BY_USER)

    def _failed(self, error: Json) -> TurnEnded:
        # A rollout spells the same names in snake case.
        info = re.sub("[A-Z]", r"_\g<0>", readable(error.get("codexErrorInfo"))).lower()
        recorded = {"message": error.get("message"), "codex_error_info": embedded(info) or info}
        failure = failure_of(recorded, None)
        if not self._taken:
            raise CodexError(f"Codex could not begin the turn: {failure.message}")
        advice = " Run `codex login` in a terminal." if failure.cause is Cause.AUTH else ""
        reply = f"{failure.cause.label}: {failure.message}{advice}"
        return TurnEnded(State.FAILED, reply, failure.cause, reply_is_ours=True)


def _item_of(request: Json) -> str:
    """Give the call that waits for this request to begin. One that asks for the network runs."""
    params = as_dict(request.get("params"))
    return "" if params.get("networkApprovalContext") else as_text(params.get("itemId"))
