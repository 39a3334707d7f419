"""Follows one of Codex's turns."""

import re
import time
from collections.abc import Callable

from backscroll.live.choices import Extras, Option
from backscroll.live.conversation import Listener, Notice, TurnEnded
from backscroll.resume.drivers import process as processes
from backscroll.resume.drivers.codex import requests, sandbox
from backscroll.resume.drivers.codex.items import tool_event
from backscroll.resume.drivers.errors import AgentError, Stopped
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.drivers.rpc import JsonRpc
from backscroll.resume.drivers.turn import Turn
from backscroll_scanner.model import Action, Event, Failure, Status
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, embedded, readable
from backscroll_scanner.readers.codex.failures import failure_of


class CodexTurn(Turn):
    def __init__(
        self,
        process: AgentProcess,
        listener: Listener,
        rpc: JsonRpc,
        thread_id: str,
        overrides: Json,
        on_chosen: Callable[[Extras], None],
    ) -> None:
        super().__init__(process, listener)
        self._rpc, self._thread_id, self._overrides = rpc, thread_id, overrides
        self._on_chosen = on_chosen
        self._id = ""
        self._running = False  # Codex can interrupt it
        self._tools_of_all: dict[str, Event] = {}  # those of sub-agents too
        self._unapproved: dict[str, str] = {}  # by request: an item that cannot have started
        self._heard_at = time.monotonic()
        self._pinged = False

    def approve(self, approval_id: str, option: Option) -> None:
        if option.allows:
            self._unapproved.pop(approval_id, None)
        super().approve(approval_id, option)

    def _begin(self, message: str, extras: Extras) -> None:
        urls = (f"data:{each.media_type};base64,{each.base64}" for each in extras.pictures)
        content = [{"type": "text", "text": message}, *({"type": "image", "url": u} for u in urls)]
        params = {"threadId": self._thread_id, "input": content, **self._overrides}
        if extras.model:
            params["model"] = extras.model
        if extras.mode:
            params |= sandbox.settings_of(extras.mode)
        self._id = as_text(as_dict(self._rpc.call("turn/start", params).get("turn")).get("id"))
        self._heard_at = time.monotonic()
        self._on_chosen(extras)

    def _interrupt(self) -> None:
        if not (self._running or self._taken):
            raise Stopped(self._process.label)
        self._rpc.request("turn/interrupt", {"threadId": self._thread_id, "turnId": self._id})

    def _receive(self) -> Json | None:
        """A model may think for minutes, so ask Codex something to see whether it is alive."""
        seconds = processes.ANSWER_SECONDS
        if received := super()._receive():
            self._heard_at, self._pinged = time.monotonic(), False
        elif time.monotonic() - self._heard_at > seconds:
            if self._pinged:
                raise AgentError(f"Codex has not answered for {2 * seconds:g} seconds.")
            self._heard_at, self._pinged = time.monotonic(), True
            self._rpc.request("thread/loaded/list", {})
        return received

    def _take(self, received: Json) -> TurnEnded | None:
        method, params = as_text(received.get("method")), as_dict(received.get("params"))
        if method and "id" in received:
            self._take_request(received, params)
        elif method == "turn/completed" and self._is_ours(params):
            return self._end(as_dict(params.get("turn")))
        else:
            self._take_notification(method, params)
        return None

    def _is_ours(self, params: Json) -> bool:
        turn_id = params.get("turnId") or as_dict(params.get("turn")).get("id") or self._id
        thread_id = params.get("threadId") or self._thread_id
        return (thread_id, turn_id) == (self._thread_id, self._id)

    def _take_request(self, request: Json, params: Json) -> None:
        if not requests.is_from_running_command(params):
            self._unapproved[str(request["id"])] = as_text(params.get("itemId"))
        match requests.consider(request, self._tools_of_all):
            case requests.Declined(notice, reply):
                self._mark_taken()
                self._process.send(reply)
                self._listener(Notice(notice))
            case for_the_user:
                self._ask(for_the_user)

    def _take_notification(self, method: str, params: Json) -> None:
        item = as_dict(params.get("item"))
        item_id, tool = as_text(item.get("id")), tool_event(item)
        if tool:
            self._tools_of_all[item_id] = tool
        if method == "serverRequest/resolved":
            self._withdraw(str(params.get("requestId")))
        if not self._is_ours(params):
            return
        match method:
            case "turn/started":
                self._running = True
            case "item/started" if tool:
                self._start_tool(item_id, tool)
            case "item/completed" if tool:
                self._start_tool(item_id, tool)
                self._finish_tool(item_id, tool.status or Status.OK, tool.output)
            case "item/completed" if item.get("type") == "userMessage":
                self._mark_taken()
            case "item/agentMessage/delta":
                self._stream(as_text(params.get("delta")))
            case "item/completed" if item.get("type") in ("agentMessage", "plan"):
                self._take_text(as_text(item.get("text")))
            case "error" if params.get("willRetry"):
                error = as_dict(params.get("error"))
                self._retry(as_text(error.get("additionalDetails") or error.get("message")))
            case "warning":
                self._listener(Notice(as_text(params.get("message"))))

    def _end(self, turn: Json) -> TurnEnded:
        match turn.get("status"):
            case "interrupted":
                self._warn_of_running_commands()
                return self._interrupted()
            case "failed":
                return self._failed(_failure_of(as_dict(turn.get("error"))))
        return self._completed()

    def _warn_of_running_commands(self) -> None:
        """Codex ends the turn, but not its commands."""
        for item_id, tool in self._tools.items():
            began = tool.action is Action.RUN and item_id not in self._unapproved.values()
            if began and tool.status is Status.UNFINISHED:
                self._listener(Notice(f"This command may still be running: {tool.input}"))


def _failure_of(error: Json) -> Failure:
    # A rollout spells the same names in snake case.
    info = re.sub("[A-Z]", r"_\g<0>", readable(error.get("codexErrorInfo"))).lower()
    recorded = {"message": error.get("message"), "codex_error_info": embedded(info) or info}
    return failure_of(recorded, None)
