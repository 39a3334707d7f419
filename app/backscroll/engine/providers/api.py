"""What the model APIs have in common: a request, a reply, and the ways to fail."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress

import httpx2
import orjson
from msgspec import Struct

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message, sendable_arguments
from backscroll.engine.providers.limits import Limits
from backscroll.engine.providers.reply import Reply
from backscroll.text import clip, encodable
from backscroll_scanner.model import Cause
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.values import as_dict, as_text
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Declaration, Reasoning

OnText = Callable[[str], None]

NO_KEY = "none"  # the SDKs insist on one
TIMEOUT = httpx2.Timeout(600, connect=10)

_ERROR_CHARACTERS = 8000
_TRANSIENT_CAUSES = (Cause.RATE_LIMIT, Cause.NETWORK, Cause.PROVIDER_ERROR)
_TRANSIENT_STATUSES = (408, 409, 429)


class Request(Struct, frozen=True):
    system: str
    messages: Sequence[Message]
    tools: Sequence[Declaration] = ()


class ModelError(Exception):
    def __init__(
        self, cause: Cause, message: str, *, transient: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.transient = transient  # so it is worth trying again
        self.wait = wait  # seconds, if the provider says how long


class StreamError(Exception):
    """The provider reported an error inside a stream."""


class Api(ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.author = f"{endpoint.provider}/{endpoint.model}"
        self.limits: Limits | None = None  # not asked for until a request is large

    async def ask(self, request: Request, on_text: OnText = lambda text: None) -> Reply:
        """Whatever goes wrong is a `ModelError`. Retrying a transient one is up to the caller."""
        while True:
            try:
                return await self._attempt(request, on_text)
            except ModelError as error:
                if error.transient or not self._adapt(str(error), request):
                    raise

    async def _attempt(self, request: Request, on_text: OnText) -> Reply:
        reply = Reply()

        def add_text(text: str) -> None:
            if text := encodable(text):
                reply.text += text
                on_text(text)

        try:
            await self._stream(request, reply, add_text)
        except Exception as error:  # any server may be at that address, and send anything
            raise self._explained(error) from error
        if reply.stop is None:
            raise ModelError(Cause.NETWORK, "The reply's stream ended early.", transient=True)
        if reply.stop == "context":
            raise ModelError(Cause.CONTEXT_OVERFLOW, "The model's context filled up mid-reply.")
        reply.reasoning_text = encodable(reply.reasoning_text)
        return reply

    @abstractmethod
    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None: ...

    def _adapt(self, refusal: str, request: Request) -> bool:
        """Learn a rule of this server from its refusal, and say whether that was news."""
        return False

    def _own_reasoning(self, message: Assistant) -> Reasoning | None:
        reasoning = message.reasoning
        return reasoning if reasoning and reasoning.author == self.author else None

    def _explained(self, error: Exception) -> ModelError:
        message = str(error) or type(error).__name__
        lost = next(
            (e for e in (error, error.__cause__) if isinstance(e, httpx2.RequestError)), None
        )
        if lost:
            message = f"The connection to {self.endpoint.url} failed: {str(lost) or message}"
        elif codes := [code for code in _codes(error) if code not in message]:
            message += f" ({', '.join(codes)})"
        message = clip(encodable(self.endpoint.hide_keys(message)), _ERROR_CHARACTERS)
        status = getattr(error, "status_code", 200)
        cause = Cause.NETWORK if lost else cause_of_error(message, status)
        cause = Cause.PROVIDER_ERROR if cause is Cause.UNKNOWN else cause
        refused = 400 <= status < 500 and status not in _TRANSIENT_STATUSES
        transient = cause in _TRANSIENT_CAUSES and not refused
        return ModelError(cause, message, transient=transient, wait=_retry_after(error))


def arguments_json(call: Call) -> str:
    return orjson.dumps(sendable_arguments(call)).decode()


def _codes(error: Exception) -> list[str]:
    """These tell a spent quota from a rate limit, and the SDKs' messages may leave them out."""
    body = as_dict(getattr(error, "body", None))
    details = as_dict(body.get("error")) or body
    return list(dict.fromkeys(as_text(details.get(name)) for name in ("type", "code")))


def _retry_after(error: Exception) -> float | None:
    if isinstance(response := getattr(error, "response", None), httpx2.Response):
        with suppress(KeyError, ValueError):
            return max(0.0, float(response.headers["retry-after"]))
    return None
