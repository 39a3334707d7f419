"""Anthropic's Messages API."""

import hashlib
import re
from collections.abc import Iterable, Iterator

import anthropic
import orjson
from anthropic.types import RawMessageStreamEvent

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message, sendable_arguments
from backscroll.engine.providers.api import NO_KEY, TIMEOUT, Api, OnText, Request
from backscroll.engine.providers.limits import Limits
from backscroll.engine.providers.reply import Passage, Reply, Stop, count, parts_of
from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Part, Result, Usage, User

# Thinking counts toward a reply's limit, so the limit must be generous.
_USUAL_REPLY_TOKENS = 32_000
_MOST_REPLY_TOKENS = 64_000
_REPLIES_PER_CONTEXT = 5
_LARGEST_REPLY = re.compile(r"max_tokens: \d+ > (\d+)")
_COUNTS = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}
_STOPS: dict[str | None, Stop] = {
    None: "finished",
    "end_turn": "finished",
    "tool_use": "finished",
    "stop_sequence": "finished",
    "refusal": "refusal",
    "model_context_window_exceeded": "context",
}


class MessagesApi(Api):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key or NO_KEY, base_url=endpoint.url, max_retries=0, timeout=TIMEOUT
        )
        self._largest_reply = _MOST_REPLY_TOKENS
        self._binds_thinking = True
        self._rejected: set[str] = set()  # what the thinking that it refused was bound to

    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None:
        body, reply.bound_to = self._body(request)
        blocks: dict[int, Json] = {}
        counts: dict[str, int] = {}
        stop: Stop = "finished"
        # `messages.create` would walk every field of a long history, even as `extra_body`.
        async with await self._client.post(
            "/v1/messages",
            content=orjson.dumps(body),
            cast_to=anthropic.types.Message,
            stream=True,
            stream_cls=anthropic.AsyncStream[RawMessageStreamEvent],
        ) as stream:
            async for event in stream:
                if event.type == "message_start":
                    counts |= _counts(event.message.usage)
                elif event.type == "content_block_start":
                    blocks[event.index] = event.content_block.model_dump(exclude_none=True)
                elif event.type == "content_block_delta":
                    if event.delta.type == "text_delta":
                        add_text(event.delta.text)
                        blocks.setdefault(event.index, {"type": "text"})["end"] = len(reply.text)
                    else:
                        _extend(blocks[event.index], event.delta.model_dump(exclude={"type"}))
                elif event.type == "message_delta":
                    counts |= _counts(event.usage)
                    reason, details = event.delta.stop_reason, event.delta.stop_details
                    stop = _STOPS.get(reason, "length")
                    reply.stop_detail = (details and details.explanation) or reason or ""
                elif event.type == "message_stop":
                    reply.stop = stop
        reply.usage = Usage(**counts)
        _take(blocks.values(), reply)

    def _adapt(self, refusal: str, request: Request) -> bool:
        if (match := _LARGEST_REPLY.search(refusal)) and int(match[1]) < self._reply_tokens():
            self._largest_reply = int(match[1])
            return True
        if (
            "must be passed back" in refusal and self._binds_thinking
        ):  # DeepSeek speaks this API too
            self._binds_thinking = False
            return True
        if "signature" not in refusal:  # which another account's key makes invalid, for one
            return False
        replies = (message for message in request.messages if isinstance(message, Assistant))
        news = {each.reasoning.bound_to for each in replies if each.reasoning} - self._rejected
        self._rejected |= news
        return bool(news)

    def _reply_tokens(self) -> int:
        limits = self.limits or Limits()
        wanted = min(limits.reply or _USUAL_REPLY_TOKENS, self._largest_reply)
        return min(wanted, limits.context // _REPLIES_PER_CONTEXT) if limits.context else wanted

    def _body(self, request: Request) -> tuple[Json, str]:
        """Give the body, and a digest of what the reply's thinking will be bound to.

        Thinking is refused once the prompt, the tools or a message before it has changed. So it
        goes back only where the digest so far is the one that it was written after.
        """
        tools = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters}
            for t in request.tools
        ]
        digest = hashlib.sha256(orjson.dumps([request.system, tools]))
        messages: list[Json] = []
        for message in request.messages:
            blocks = list(self._blocks(message, digest.hexdigest()))
            digest.update(orjson.dumps(blocks))
            role = "assistant" if isinstance(message, Assistant) else "user"
            if not messages or messages[-1]["role"] != role:
                messages.append({"role": role, "content": []})
            messages[-1]["content"] += blocks
        body: Json = {
            "model": self.endpoint.model,
            "max_tokens": self._reply_tokens(),
            "stream": True,
            "cache_control": {"type": "ephemeral"},
            "system": request.system,
            "messages": messages,
        }
        return body | ({"tools": tools} if tools else {}), digest.hexdigest()

    def _blocks(self, message: Message, before: str) -> Iterator[Json]:
        if isinstance(message, User):
            yield {"type": "text", "text": message.text}
        elif isinstance(message, Result):
            result = {"content": message.output, "is_error": message.status is not Status.OK}
            yield {"type": "tool_result", "tool_use_id": message.id, **result}
        else:
            own = self._own_reasoning(message)
            is_valid = own and own.bound_to == before and before not in self._rejected
            if self._binds_thinking and not is_valid:
                own = None
            yield from map(_block, parts_of(message, own))


def _block(part: Json | Passage | Call) -> Json:
    if isinstance(part, Passage):
        return {"type": "text", "text": part.text}
    if isinstance(part, Call):
        arguments = sendable_arguments(part)
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": arguments}
    return part


def _counts(usage: object) -> dict[str, int]:
    counts = {kind: count(getattr(usage, name, 0)) for kind, name in _COUNTS.items()}
    return {kind: tokens for kind, tokens in counts.items() if tokens}


def _extend(block: Json, delta: Json) -> None:
    for name, text in delta.items():
        if isinstance(text, str):
            block[name] = block.get(name, "") + text


def _take(blocks: Iterable[Json], reply: Reply) -> None:
    for block in blocks:
        if block["type"] == "text":
            reply.layout.append(Part("text", block.get("end", 0)))
        elif block["type"] == "tool_use":
            arguments = block.get("partial_json") or orjson.dumps(block["input"]).decode()
            reply.add_call(Call(block["id"], block["name"], arguments))
        elif block["type"] in ("thinking", "redacted_thinking"):
            reply.add_reasoning(block)
            reply.reasoning_text += block.get("thinking", "")
