"""Chat Completions, which Ollama, llama.cpp and most other servers speak."""

from collections.abc import Iterable

from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message
from backscroll.engine.providers.api import Api, OnText, Reply, Request, arguments_json
from backscroll.engine.providers.openai_sdk import client_for
from backscroll_scanner.reader_kit.values import Json, as_text
from backscroll_scanner.readers.backscroll.records import Call, Declaration, Result, User


class ChatApi(Api):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._completions = client_for(endpoint).chat.completions

    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None:
        system = {"role": "system", "content": request.system}
        body: Json = {"messages": [system, *_alternating(map(_message, request.messages))]}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        calls: dict[int, Call] = {}
        async with await self._completions.create(
            model=self.endpoint.model,
            messages=[],
            stream=True,
            stream_options={"include_usage": True},
            extra_body=body,
        ) as stream:
            async for chunk in stream:
                if chunk.usage:
                    reply.tokens = chunk.usage.total_tokens or 0
                for choice in chunk.choices or ():
                    if delta := choice.delta:
                        add_text(delta.content or delta.refusal or "")
                        reply.reasoning_text += as_text(getattr(delta, "reasoning_content", ""))
                        for piece in delta.tool_calls or ():
                            _join(piece, calls, reply)
                    if choice.finish_reason:
                        reply.whole, reply.truncated = True, choice.finish_reason == "length"
        reply.calls += calls.values()


def _join(piece: ChoiceDeltaToolCall, calls: dict[int, Call], reply: Reply) -> None:
    name = (piece.function and piece.function.name) or ""
    arguments = (piece.function and piece.function.arguments) or ""
    call = calls.get(piece.index)
    if call and name and piece.id and piece.id != call.id:
        # Some servers give every call the same index.
        reply.calls.append(calls.pop(piece.index))
        call = None
    call = call or Call("", "", "")
    calls[piece.index] = Call(
        call.id or piece.id or "", call.name or name, call.arguments + arguments
    )


def _message(message: Message) -> Json:
    if isinstance(message, User):
        return {"role": "user", "content": message.text}
    if isinstance(message, Result):
        return {"role": "tool", "tool_call_id": message.id, "content": message.output}
    calls = [
        {
            "id": c.id,
            "type": "function",
            "function": {"name": c.name, "arguments": arguments_json(c)},
        }
        for c in message.calls
    ]
    return {
        "role": "assistant",
        "content": message.text,
        **({"tool_calls": calls} if calls else {}),
    }


def _alternating(messages: Iterable[Json]) -> list[Json]:
    """Some models' templates refuse two messages in a row from one side."""
    merged: list[Json] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] != "tool":
            texts = (merged.pop()["content"], message["content"])
            message["content"] = "\n\n".join(filter(None, texts))
        merged.append(message)
    return merged


def _tool(tool: Declaration) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
