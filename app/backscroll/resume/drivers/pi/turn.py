"""Follows one of Pi's turns."""

from backscroll.live.choices import Answers, Choice, Extras, Question
from backscroll.live.conversation import ApprovalAsked, Listener, Notice, QuestionsAsked, TurnEnded
from backscroll.resume.drivers.errors import AgentError, Stopped
from backscroll.resume.drivers.pi.commands import Commands, data_of
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.drivers.turn import Approval, Form, Turn, tool_call
from backscroll_scanner.model import Failure, Status
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_list,
    as_number,
    as_text,
    texts_of,
)
from backscroll_scanner.readers.pi.entries import TOOLBOX


class PiTurn(Turn):
    def __init__(self, process: AgentProcess, listener: Listener, commands: Commands) -> None:
        super().__init__(process, listener)
        self._commands = commands
        self._id = ""
        self._last_reply: Json = {}  # only that says how the turn ended

    def _begin(self, message: str, extras: Extras) -> None:
        if extras.mode:
            raise AgentError("Pi has no modes.")
        if extras.model:
            self._commands.set_model(extras.model)
        images = [
            {"type": "image", "data": each.base64, "mimeType": each.media_type}
            for each in extras.pictures
        ]
        self._id = self._commands.send({"type": "prompt", "message": message, "images": images})

    def _interrupt(self) -> None:
        if not self._taken:
            raise Stopped(self._process.label)
        self._commands.send({"type": "abort"})

    def _take(self, received: Json) -> TurnEnded | None:
        call_id = as_text(received.get("toolCallId"))
        match received.get("type"):
            case "response" if received.get("id") == self._id:
                if data_of(received).get("disposition") == "handled":  # by an extension
                    return self._completed()
                self._mark_taken()
            case "message_update":
                event = as_dict(received.get("assistantMessageEvent"))
                if event.get("type") == "text_delta":
                    self._stream(as_text(event.get("delta")))
            case "message_end":
                self._take_message(as_dict(received.get("message")))
            case "tool_execution_start":
                name = as_text(received.get("toolName"))
                self._start_tool(call_id, tool_call(TOOLBOX, name, received.get("args")))
            case "tool_execution_end":
                status = Status.FAILED if received.get("isError") else Status.OK
                output = texts_of(as_dict(received.get("result")).get("content"))
                self._finish_tool(call_id, status, output)
            case "auto_retry_start":
                seconds = (as_number(received.get("delayMs")) or 0) / 1000
                self._retry(as_text(received.get("errorMessage")), seconds)
            case "extension_ui_request":
                self._take_dialog(received)
            case "agent_settled" if self._taken:
                return self._end()
            case "agent_end" if "willRetry" not in received:  # an older Pi says no more than this
                return self._end()
        return None

    def _take_message(self, message: Json) -> None:
        if message.get("role") == "assistant":
            self._last_reply = message
            if message.get("stopReason") != "error":
                self._take_text(texts_of(message.get("content")))

    def _take_dialog(self, request: Json) -> None:
        """Pi itself asks nothing, but the user's extensions may."""
        request_id = as_text(request.get("id"))
        title, message = as_text(request.get("title")), as_text(request.get("message"))
        response = {"type": "extension_ui_response", "id": request_id}

        def reply(answers: Answers | None) -> Json:
            return {**response, **({"value": answers[0][0]} if answers else {"cancelled": True})}

        match request.get("method"):
            case "confirm":
                asked = ApprovalAsked(request_id, title, message)
                self._ask(Approval(asked, lambda option: {**response, "confirmed": option.allows}))
            case "select" | "input" | "editor":
                labels = map(as_text, as_list(request.get("options")))
                choices = tuple(Choice(label, label) for label in labels)
                question = Question(title, choices, takes_text=not choices)
                self._ask(Form(QuestionsAsked(request_id, (question,)), reply))
            case "notify":
                self._listener(Notice(message))

    def _end(self) -> TurnEnded:
        reason = self._last_reply.get("stopReason")
        if reason == "aborted" or (self._stopping and reason != "stop"):
            return self._interrupted()
        if reason == "error":
            message = as_text(self._last_reply.get("errorMessage"))
            return self._failed(Failure(cause_of_error(message), message))
        return self._completed()
