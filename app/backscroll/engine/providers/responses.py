"""OpenAI's Responses API. Nothing is stored with the provider, so each request has the history."""

from collections.abc import Iterator

from openai.types.responses import Response, ResponseOutputItem

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message
from backscroll.engine.providers.api import Api, OnText, Reply, Request, StreamError, arguments_json
from backscroll.engine.providers.openai_sdk import client_for
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.backscroll.records import Call, Declaration, Result, User


class ResponsesApi(Api):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._responses = client_for(endpoint).responses

    async def _stream(self, request: Request, reply: Reply, add_text: OnText) -> None:
        # As `extra_body`, a long history is spared the SDK's slow walk over every field.
        body: Json = {"input": [item for m in request.messages for item in self._items(m)]}
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        async with await self._responses.create(
            model=self.endpoint.model,
            instructions=request.system,
            store=False,
            stream=True,
            extra_body=body,
        ) as stream:
            async for event in stream:
                if event.type == "response.output_text.delta":  # noqa: SIM114 (narrows the type)
                    add_text(event.delta)
                elif event.type == "response.refusal.delta":
                    add_text(event.delta)
                elif event.type == "response.output_item.done":
                    _take(event.item, reply)
                elif event.type == "error":
                    raise StreamError(f"{event.message} ({event.code})")
                elif isinstance(response := getattr(event, "response", None), Response):
                    _follow(event.type, response, reply)

    def _items(self, message: Message) -> Iterator[Json]:
        if isinstance(message, User):
            yield {"role": "user", "content": message.text}
        elif isinstance(message, Result):
            yield {"type": "function_call_output", "call_id": message.id, "output": message.output}
        else:
            yield from self._own_reasoning(message)
            if message.text:
                part = {"type": "output_text", "text": message.text}
                yield {"type": "message", "role": "assistant", "content": [part]}
            for call in message.calls:
                function = {"name": call.name, "arguments": arguments_json(call)}
                yield {"type": "function_call", "call_id": call.id, **function}


def _tool(tool: Declaration) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters,
        "strict": False,
    }


def _take(item: ResponseOutputItem, reply: Reply) -> None:
    if item.type == "function_call":
        reply.calls.append(Call(item.call_id or "", item.name or "", item.arguments or ""))
    elif item.type == "reasoning":
        reply.reasoning_text += "\n\n".join(part.text for part in item.summary or ())
        if item.encrypted_content:
            reply.reasoning_blocks.append(item.model_dump(exclude_none=True, exclude={"status"}))


def _follow(event: str, response: Response, reply: Reply) -> None:
    if event == "response.failed":
        error = response.error
        raise StreamError(f"{error.message} ({error.code})" if error else "The response failed.")
    if event in ("response.completed", "response.incomplete"):
        reply.whole, reply.truncated = True, event == "response.incomplete"
        reply.tokens = (response.usage and response.usage.total_tokens) or 0
