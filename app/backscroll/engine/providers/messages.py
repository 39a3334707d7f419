"""Anthropic's Messages API."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import anthropic
import msgspec
from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent, Usage

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message, sendable_arguments
from backscroll.engine.providers.api import NO_KEY, TIMEOUT, Api, OnText, Reply, Request
from backscroll_scanner.model import Status
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Result, User

_MAX_TOKENS = 16_384
_COUNTS = ("input", "output", "cache_read_input", "cache_creation_input")


class MessagesApi(Api):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key or NO_KEY, base_url=endpoint.url, max_retries=0, timeout=TIMEOUT
        )

    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None:
        blocks: dict[int, Json] = {}
        counts: dict[str, int] = {}
        # `messages.create` would walk every field of a long history, even as `extra_body`.
        async with await self._client.post(
            "/v1/messages",
            content=msgspec.json.encode(self._body(request)),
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
                    else:
                        _extend(blocks[event.index], event.delta.model_dump(exclude={"type"}))
                elif event.type == "message_delta":
                    counts |= _counts(event.usage)
                    reply.truncated = event.delta.stop_reason == "max_tokens"
                elif event.type == "message_stop":
                    reply.whole = True
        reply.tokens = sum(counts.values())
        _take(blocks.values(), reply)

    def _body(self, request: Request) -> Json:
        sides = groupby(request.messages, lambda message: isinstance(message, Assistant))
        body: Json = {
            "model": self.endpoint.model,
            "max_tokens": _MAX_TOKENS,
            "stream": True,
            "cache_control": {"type": "ephemeral"},
            "system": request.system,
            "messages": [
                {"role": "assistant" if is_reply else "user", "content": list(self._blocks(group))}
                for is_reply, group in sides
            ],
        }
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in request.tools
            ]
        return body

    def _blocks(self, messages: Iterable[Message]) -> Iterator[Json]:
        for message in messages:
            if isinstance(message, User):
                yield {"type": "text", "text": message.text}
            elif isinstance(message, Result):
                result = {"content": message.output, "is_error": message.status is not Status.OK}
                yield {"type": "tool_result", "tool_use_id": message.id, **result}
            else:
                yield from self._own_reasoning(message)
                if message.text:
                    yield {"type": "text", "text": message.text}
                for call in message.calls:
                    arguments = sendable_arguments(call)
                    yield {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _counts(usage: Usage | MessageDeltaUsage | None) -> dict[str, int]:
    return {name: count for name in _COUNTS if (count := getattr(usage, f"{name}_tokens", 0))}


def _extend(block: Json, delta: Json) -> None:
    for name, text in delta.items():
        if isinstance(text, str):
            block[name] = block.get(name, "") + text


def _take(blocks: Iterable[Json], reply: Reply) -> None:
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = block.get("partial_json") or msgspec.json.encode(block["input"]).decode()
            reply.calls.append(Call(block["id"], block["name"], arguments))
        elif block["type"] in ("thinking", "redacted_thinking"):
            reply.reasoning_blocks.append(block)
            reply.reasoning_text += block.get("thinking", "")
