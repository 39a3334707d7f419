"""OpenAI's Responses API. Nothing is stored with the provider, so each request has the history."""

from collections.abc import Iterator

from openai.types.responses import Response, ResponseOutputItem

from backscroll.engine.endpoint import Endpoint
from backscroll.engine.history import Message
from backscroll.engine.providers.api import Api, OnText, Request, StreamError, arguments_json
from backscroll.engine.providers.openai_sdk import client_for
from backscroll.engine.providers.reply import Passage, Reply, parts_of, usage_with_cache_inside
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
        refused = False
        async with await self._responses.create(
            model=self.endpoint.model,
            instructions=request.system,
            store=False,
            stream=True,
            extra_body=body,
        ) as stream:
            async for event in stream:
                if event.type == "response.output_text.delta":
                    add_text(event.delta)
                elif event.type == "response.refusal.delta":
                    refused = True
                    add_text(event.delta)
                elif event.type == "response.output_item.done":
                    _take(event.item, reply)
                elif event.type == "error":
                    raise StreamError(f"{event.message} ({event.code})")
                elif isinstance(response := getattr(event, "response", None), Response):
                    _follow(event.type, response, reply, refused=refused)

    def _items(self, message: Message) -> Iterator[Json]:
        if isinstance(message, User):
            yield {"role": "user", "content": message.text}
        elif isinstance(message, Result):
            yield {"type": "function_call_output", "call_id": message.id, "output": message.output}
        else:
            yield from map(_item, parts_of(message, self._own_reasoning(message)))


def _item(part: Json | Passage | Call) -> Json:
    if isinstance(part, Passage):
        content = [{"type": "output_text", "text": part.text}]
        phase = {"phase": part.phase} if part.phase else {}
        return {"type": "message", "role": "assistant", "content": content, **phase}
    if isinstance(part, Call):
        function = {"name": part.name, "arguments": arguments_json(part)}
        return {"type": "function_call", "call_id": part.id, **function}
    return part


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
        reply.add_call(Call(item.call_id or "", item.name or "", item.arguments or ""))
    elif item.type == "message":
        reply.end_text(item.phase)
    elif item.type == "reasoning":
        reply.reasoning_text += "\n\n".join(part.text for part in item.summary or ())
        if item.encrypted_content:
            reply.add_reasoning(item.model_dump(exclude_none=True, exclude={"status"}))


def _follow(event: str, response: Response, reply: Reply, *, refused: bool) -> None:
    if event == "response.failed":
        error = response.error
        raise StreamError(f"{error.message} ({error.code})" if error else "The response failed.")
    if event in ("response.completed", "response.incomplete"):
        if event == "response.incomplete":
            details = response.incomplete_details
            reply.stop_detail = (details and details.reason) or ""
            reply.stop = "refusal" if reply.stop_detail == "content_filter" else "length"
        else:
            reply.stop = "refusal" if refused else "finished"
        if usage := response.usage:
            counts = (usage.input_tokens, usage.output_tokens, usage.input_tokens_details)
            reply.usage = usage_with_cache_inside(*counts)
