"""Follows one of Claude Code's turns."""

import time
import uuid

from backscroll.live.choices import Extras
from backscroll.live.conversation import Listener, TurnEnded
from backscroll.resume.drivers.claude import requests
from backscroll.resume.drivers.claude.control import Control
from backscroll.resume.drivers.errors import Stopped
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.drivers.turn import Turn, tool_call
from backscroll.system.machine import Machine
from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_number,
    as_text,
    texts_of,
)
from backscroll_scanner.readers.claude.failures import api_failure
from backscroll_scanner.readers.claude.tools import TOOLBOX


class ClaudeTurn(Turn):
    def __init__(
        self, process: AgentProcess, listener: Listener, control: Control, machine: Machine
    ) -> None:
        super().__init__(process, listener)
        self._control, self._machine = control, machine
        self._id = str(uuid.uuid4())
        # When a background task ends, Claude Code takes a turn of its own, with its own result.
        self._is_queued = True  # our message waits behind such a turn
        self._error_code = ""

    def _begin(self, message: str, extras: Extras) -> None:
        self._control.choose(extras)
        while earlier := self._process.receive():
            self._take(earlier)
        self._is_queued = False  # unless it says otherwise, which an older one never does
        sources = (
            {"type": "base64", "media_type": each.media_type, "data": each.base64}
            for each in extras.pictures
        )
        images = [{"type": "image", "source": source} for source in sources]
        content = [*images, {"type": "text", "text": message}] if images else message
        self._process.send(
            {"type": "user", "uuid": self._id, "message": {"role": "user", "content": content}}
        )

    def _interrupt(self) -> None:
        if not self._taken:  # a message that is still queued would run after the interrupt
            raise Stopped(self._process.label)
        self._control.request("interrupt")

    def _take(self, received: Json) -> TurnEnded | None:
        match received.get("type"):
            case "control_request":
                self._take_request(received)
            case "control_cancel_request":
                self._withdraw(as_text(received.get("request_id")))
            case "command_lifecycle" if received.get("command_uuid") == self._id:
                self._is_queued = received.get("state") == "queued"
            case _ if self._is_queued or received.get("parent_tool_use_id"):
                pass  # of another turn, or of a sub-agent
            case "system":
                self._take_status(received)
            case "stream_event":
                delta = as_dict(as_dict(received.get("event")).get("delta"))
                self._stream(as_text(delta.get("text")))
            case "assistant" if received.get("error"):
                self._error_code = as_text(received["error"])  # its text is no reply
            case "assistant" | "user":
                for block in as_dicts(as_dict(received.get("message")).get("content")):
                    self._take_block(block, is_reply=received["type"] == "assistant")
            case "result":
                return self._end(received)
        return None

    def _take_request(self, request: Json) -> None:
        if for_the_user := requests.consider(request, self._machine):
            self._ask(for_the_user)
        else:
            self._process.send(requests.refusal_of(request))

    def _take_status(self, status: Json) -> None:
        match status.get("subtype"):
            case "init" | "status":
                self._mark_taken()
                self._control.take_status(status)
            case "api_retry":
                seconds = (as_number(status.get("retry_delay_ms")) or 0) / 1000
                self._retry(as_text(status.get("error")).replace("_", " "), seconds)

    def _take_block(self, block: Json, is_reply: bool) -> None:
        match block.get("type"):
            case "text" if is_reply:
                self._take_text(as_text(block.get("text")))
            case "tool_use":
                call = tool_call(TOOLBOX, as_text(block.get("name")), block.get("input"))
                self._start_tool(as_text(block.get("id")), call)
            case "tool_result":
                status = Status.FAILED if block.get("is_error") else Status.OK
                output = texts_of(block.get("content"))
                self._finish_tool(as_text(block.get("tool_use_id")), status, output)

    def _end(self, result: Json) -> TurnEnded:
        """An error of the API has the subtype "success", and a stop counts as an error."""
        aborted = as_text(result.get("terminal_reason")).startswith("aborted")
        if aborted or (self._stopping and result.get("is_error")):
            return self._interrupted()
        if not result.get("is_error"):
            if not (self._tools or self._reply):  # as when a hook turns the message away
                self._take_text(as_text(result.get("result")))
            return self._completed()
        errors = "\n".join(map(as_text, as_list(result.get("errors"))))
        message = as_text(result.get("result")) or errors or as_text(result.get("subtype"))
        record = {"error": self._error_code, "apiErrorStatus": result.get("api_error_status")}
        return self._failed(api_failure(record, message, time.time()))
