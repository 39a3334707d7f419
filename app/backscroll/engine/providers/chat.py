"""Chat Completions, which Ollama, llama.cpp and most other servers speak."""

import re
from collections.abc import Iterable

from openai.types import CompletionUsage
from openai.types.chat.chat_completion_chunk import Choice, ChoiceDeltaToolCall

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message
from backscroll.engine.providers.api import Api, OnText, Request, StreamError, arguments_json
from backscroll.engine.providers.openai_sdk import client_for
from backscroll.engine.providers.reply import Reply, Stop, count, usage_with_cache_inside
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    Call,
    Declaration,
    Result,
    Usage,
    User,
)

# Servers have many words for a good end, so it is the others that are listed.
_STOPS: dict[str, Stop] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "refusal",
    "refusal": "refusal",
    "sensitive": "refusal",
    "model_length": "context",
    "model_context_window_exceeded": "context",
}
_FAULTS = ("error", "abort", "network_error", "insufficient_system_resource")
# DeepSeek and Gemini also want these fields on calls that another model made. Other servers
# refuse fields that they do not know, so a placeholder is sent only once it has been asked for.
_DEMANDS = {
    "reasoning_content": re.compile(
        r"reasoning_content.*(passed back|missing)|Missing.*reasoning_"
    ),
    "extra_content": re.compile(r"thought.signature", re.IGNORECASE),
}
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class ChatApi(Api):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._completions = client_for(endpoint).chat.completions
        self._demanded: set[str] = set()

    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None:
        system = {"role": "system", "content": request.system}
        body: Json = {"messages": [system, *_alternating(map(self._message, request.messages))]}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        places: dict[int, int] = {}
        refused = False
        async with await self._completions.create(
            model=self.endpoint.model,
            messages=[],
            stream=True,
            stream_options={"include_usage": True},
            extra_body=body,
        ) as stream:
            async for chunk in stream:
                if chunk.usage:
                    reply.usage = _usage(chunk.usage)
                for choice in chunk.choices or ():
                    if delta := choice.delta:
                        refused |= bool(delta.refusal)
                        add_text(delta.content or delta.refusal or "")
                        reply.reasoning_text += as_text(getattr(delta, "reasoning_content", ""))
                        for piece in delta.tool_calls or ():
                            _join(piece, places, reply)
                    _follow(choice, reply)
        if refused:
            reply.stop, reply.stop_detail = "refusal", ""

    def _adapt(self, refusal: str, request: Request) -> bool:
        news = {name for name, words in _DEMANDS.items() if words.search(refusal)} - self._demanded
        self._demanded |= news
        return bool(news)

    def _message(self, message: Message) -> Json:
        if isinstance(message, User):
            return {"role": "user", "content": message.text}
        if isinstance(message, Result):
            return {"role": "tool", "tool_call_id": message.id, "content": message.output}
        fields: Json = {"role": "assistant", "content": message.text}
        if (own := self._own_reasoning(message)) and own.text:
            fields["reasoning_content"] = own.text
        elif "reasoning_content" in self._demanded:
            fields["reasoning_content"] = " "
        return fields | ({"tool_calls": self._calls(message)} if message.calls else {})

    def _calls(self, message: Assistant) -> list[Json]:
        own = self._own_reasoning(message)
        extras = {
            block.get("call"): block.get("extra_content") for block in (own.blocks if own else ())
        }
        if "extra_content" in self._demanded:
            extras.setdefault(0, _NO_SIGNATURE)
        calls = []
        for place, call in enumerate(message.calls):
            function = {"name": call.name, "arguments": arguments_json(call)}
            extra = {"extra_content": extras[place]} if place in extras else {}
            calls.append({"id": call.id, "type": "function", "function": function, **extra})
        return calls


def _follow(choice: Choice, reply: Reply) -> None:
    if (reason := choice.finish_reason) in _FAULTS:
        raise StreamError(f"The server broke the reply off ({reason}).")
    if reason:
        reply.stop, reply.stop_detail = _STOPS.get(reason, "finished"), reason


def _usage(usage: CompletionUsage) -> Usage:
    # Gemini and xAI count reasoning only in the total.
    beyond_prompt = count(usage.total_tokens) - count(usage.prompt_tokens)
    output = max(count(usage.completion_tokens), beyond_prompt)
    return usage_with_cache_inside(usage.prompt_tokens, output, usage.prompt_tokens_details)


def _join(piece: ChoiceDeltaToolCall, places: dict[int, int], reply: Reply) -> None:
    """`places` leads from the stream's index of a call to its place in the reply."""
    name = (piece.function and piece.function.name) or ""
    arguments = (piece.function and piece.function.arguments) or ""
    place = places.get(piece.index)
    # Some servers give every call the same index.
    if place is None or (name and piece.id and piece.id != reply.calls[place].id):
        place = places[piece.index] = len(reply.calls)
        reply.calls.append(Call("", "", ""))
    call = reply.calls[place]
    reply.calls[place] = Call(
        call.id or piece.id or "", call.name or name, call.arguments + arguments
    )
    if extra := as_dict(getattr(piece, "extra_content", None)):
        reply.reasoning_blocks.append({"call": place, "extra_content": extra})


def _alternating(messages: Iterable[Json]) -> list[Json]:
    """Some models' templates refuse two messages in a row from one side."""
    merged: list[Json] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] != "tool":
            texts = (merged[-1]["content"], message["content"])
            merged[-1] |= message | {"content": "\n\n".join(filter(None, texts))}
        else:
            merged.append(message)
    return merged


def _tool(tool: Declaration) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}
