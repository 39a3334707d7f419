"""One ACP session: our requests, and what the agent tells and asks."""

import asyncio
import itertools
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.core import Connection
from pydantic import BaseModel

from backscroll.live.conversation import Notice, QuestionsAsked, Retrying, TextDelta, Withdrawn
from backscroll.resume.drivers.acp import tools
from backscroll.resume.drivers.acp.menus import Menus
from backscroll.resume.drivers.acp.messages import (
    Ended,
    Loaded,
    Open,
    Prompt,
    Prompted,
    Reply,
    Report,
)
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.drivers.questions import question_of
from backscroll.resume.drivers.rpc import Refusal
from backscroll_scanner.model import Cause, Failure
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, readable

_AUTH_REQUIRED = RequestError.auth_required().code
_CUT_SHORT = {
    "max_tokens": "The reply reached the model's limit, and may be cut short.",
    "max_turn_requests": "The turn reached the agent's limit of steps.",
}


class _Transport:
    """Gives the SDK a process of ours, which works over ssh and explains its own end."""

    def __init__(self, agent: AgentProcess) -> None:
        self._agent = agent

    async def send(self, message: Json) -> None:
        self._agent.send(message)

    async def receive(self) -> Json | None:
        with suppress(AgentError):
            while not (message := await asyncio.to_thread(self._agent.receive, None)):
                pass
            return message
        return None

    async def close(self) -> None:
        pass


class Client:
    def __init__(
        self, agent: AgentProcess, opening: Open, report: Callable[[Report], None]
    ) -> None:
        self._opening, self._dialect, self._report = opening, opening.dialect, report
        # The SDK's typed client drops the fields that agents add, such as `models` and `answers`.
        self._connection = Connection(self._handle, _Transport(agent))
        self._id = opening.thread_id
        self._menus = Menus()
        self._takes_pictures = False
        self._in_turn = False  # what comes outside of one is the old history, replayed
        self._cancelled = False
        self._doubtful = ""  # text that is the agent's error, unless more text follows
        self._calls = tools.Calls()
        self._numbers = itertools.count(1)
        self._replies: dict[str, asyncio.Future[Reply]] = {}

    async def open(self) -> None:
        us = schema.Implementation(name="backscroll", version=version("backscroll"))
        hello = schema.InitializeRequest(
            protocol_version=PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(),
            client_info=us,
        )
        answer = schema.InitializeResponse.model_validate(await self._call("initialize", hello))
        able = answer.agent_capabilities or schema.AgentCapabilities()
        self._takes_pictures = bool(able.prompt_capabilities and able.prompt_capabilities.image)
        session = await self._call(*self._opening_request(able))
        self._id = as_text(session.get("sessionId")) or self._id
        self._menus.take_session(session)
        if mode := self._dialect.opening_modes.get(self._menus.offered.modes.current or ""):
            await self._call(*self._menus.choose("mode", mode, self._id))
        self._report(self._menus.offered)
        self._report(Loaded(self._id))

    async def prompt(self, order: Prompt) -> None:
        extras = order.extras
        if extras.pictures and not self._takes_pictures:
            raise AgentError(f"{self._opening.label} takes no images.")
        if extras.model:
            await self._call(*self._menus.choose("model", extras.model, self._id))
        if extras.mode:
            await self._call(*self._menus.choose("mode", extras.mode, self._id))
        self._report(self._menus.offered)
        images = (
            schema.ImageContentBlock(type="image", data=each.base64, mime_type=each.media_type)
            for each in extras.pictures
        )
        text = schema.TextContentBlock(type="text", text=order.message)
        request = schema.PromptRequest(session_id=self._id, prompt=[text, *images])
        self._in_turn, self._cancelled, self._doubtful = True, False, ""
        self._calls = tools.Calls()
        self._report(Prompted())
        try:
            answer = await self._connection.send_request("session/prompt", _wire(request))
            ended = self._ending(as_text(as_dict(answer).get("stopReason")))
        except RequestError as error:
            ended = Ended(self._cancelled, _failure_of(error))
        finally:
            self._in_turn = False
        self._report(ended)

    async def cancel(self) -> None:
        self._cancelled = True
        notice = schema.CancelNotification(session_id=self._id)
        await self._connection.send_notification("session/cancel", _wire(notice))
        for request_id in list(self._replies):
            self.take_reply(Reply(request_id))

    def take_reply(self, reply: Reply) -> None:
        if waiting := self._replies.pop(reply.id, None):
            waiting.set_result(reply)

    def _opening_request(self, able: schema.AgentCapabilities) -> tuple[str, Json]:
        how = self._opening.how
        place: Json = {"cwd": self._opening.command.cwd, "mcpServers": []}
        if how == "new":
            return "session/new", place
        if how == "load" and able.session_capabilities and able.session_capabilities.resume:
            return "session/resume", {"sessionId": self._id, **place}  # it replays nothing
        return f"session/{how}", {"sessionId": self._id, **place}

    async def _call(self, method: str, params: BaseModel | Json) -> Json:
        try:
            given = _wire(params) if isinstance(params, BaseModel) else params
            return as_dict(await self._connection.send_request(method, given))
        except RequestError as error:
            label, failure = self._opening.label, _failure_of(error)
            if error.code == _AUTH_REQUIRED:
                advice = "Log in with its own program, in a terminal."
                raise AgentError(f"{label} is not logged in: {failure.message}\n{advice}") from None
            raise Refusal(label, {"code": error.code, "message": failure.message}) from None

    def _ending(self, reason: str) -> Ended:
        # After a stop, some agents still say that the turn came to its end.
        if reason == "cancelled" or self._cancelled:
            return Ended(cancelled=True)
        if message := _fact(self._dialect.error, self._doubtful):
            return Ended(failure=Failure(cause_of_error(message), message))
        if reason == "refusal":
            return Ended(failure=Failure(Cause.PROVIDER_ERROR, "The model refused to go on."))
        if reason in _CUT_SHORT:
            self._report(Notice(_CUT_SHORT[reason]))
        return Ended()

    async def _handle(self, method: str, params: object, is_notification: bool) -> Json | None:
        if method == "session/request_permission":
            return await self._ask(schema.RequestPermissionRequest.model_validate(params))
        if method != "session/update":
            raise RequestError.method_not_found(method)
        if self._in_turn and as_dict(params).get("sessionId") == self._id:
            self._take_update(schema.SessionNotification.model_validate(params).update)
        return None

    def _take_update(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self._take_text(text)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                if reason := _fact(self._dialect.retry, text):
                    self._report(Retrying(reason, 0, 0))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._release_doubtful()
                self._report(tools.report_of(self._calls.merged(update)))
            case schema.CurrentModeUpdate(current_mode_id=mode):
                self._report(self._menus.now_at("mode", mode))
            case schema.ConfigOptionUpdate(config_options=options):
                self._menus.take_options(options)
                self._report(self._menus.offered)

    def _take_text(self, text: str) -> None:
        if mode := _fact(self._dialect.mode_change, text):
            self._report(self._menus.now_at("mode", mode))
        elif notice := _fact(self._dialect.notice, text):
            self._report(Notice(notice))
        else:
            self._release_doubtful()
            self._doubtful = text
            if not _fact(self._dialect.error, text):
                self._release_doubtful()

    def _release_doubtful(self) -> None:
        text, self._doubtful = self._doubtful, ""
        if text:
            self._report(TextDelta(text))

    async def _ask(self, request: schema.RequestPermissionRequest) -> Json:
        if self._cancelled or not self._in_turn:
            return _outcome(None)
        request_id, call = str(next(self._numbers)), self._calls.merged(request.tool_call)
        approval = tools.approval_of(request_id, call, request.options)
        entries = as_dicts((call.field_meta or {}).get(self._dialect.questions or ""))
        questions = QuestionsAsked(request_id, tuple(map(question_of, entries)))
        waiting = self._replies[request_id] = asyncio.Future[Reply]()
        self._report(tools.report_of(call))
        self._report(questions if entries else approval)
        try:
            reply = await waiting
        finally:
            if self._replies.pop(request_id, None):
                self._report(Withdrawn(request_id))
        if reply.answers:
            answers = {str(number): ", ".join(each) for number, each in enumerate(reply.answers)}
            return _outcome(approval.once(allow=True).id) | {"answers": answers}
        is_offered = any(option.id == reply.option_id for option in approval.options)
        return _outcome(reply.option_id if is_offered else None)


def _outcome(option_id: str | None) -> Json:
    if option_id is None:
        return {"outcome": _wire(schema.DeniedOutcome(outcome="cancelled"))}
    return {"outcome": _wire(schema.AllowedOutcome(outcome="selected", option_id=option_id))}


def _wire(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)


def _fact(pattern: str | None, text: str) -> str | None:
    match = re.fullmatch(pattern, text, re.DOTALL) if pattern else None
    return match[1] if match else None


def _failure_of(error: RequestError) -> Failure:
    """The message may be a bare "Internal error", with the cause in the data."""
    data = as_dict(error.data)
    details = readable(data.get("details") or data.get("message"))
    message = ": ".join(filter(None, (str(error), details))).removeprefix("Internal error: ")
    if error.code == _AUTH_REQUIRED:
        return Failure(Cause.AUTH, message)
    return Failure(cause_of_error(message, error.code if error.code > 0 else None), message)
