"""A scripted stand-in for a model provider, on loopback. Standard library only.

It speaks four APIs, streamed or not, chosen by the end of the request path:
``/responses`` (OpenAI Responses), ``/chat/completions``, ``/messages`` (Anthropic), and
``:generateContent`` (Gemini, with text and calls only).

    python -m tests.support.scripted_model script.json --port 8099 --log requests.jsonl

prints its address (``--port 0`` picks a free one). OpenAI clients take ADDRESS/v1 as their
base URL, Anthropic clients take ADDRESS; any key is accepted. From Python:

    with ScriptedModel([{"text": "hello"}]) as model:
        ...                           # model.url, model.requests, model.load(new_steps)

From another process, ``POST /script`` replaces the script and ``GET /requests`` lists what came.

A script is a JSON list of steps. Each request is answered by the first step that is not used
up and whose conditions hold. With none left the answer is HTTP 400 "script exhausted".

    [{"tool_calls": [{"name": "exec_command", "arguments": {"cmd": "ls"}}]},
     {},
     {"when": "ACCEPT or REJECT", "has_tools": false, "text": "ACCEPT"},
     {"status": 429, "error": {"code": "insufficient_quota"}, "times": 3}]

Conditions
    when         text that must occur in the request's JSON body
    has_tools    whether the request must (true) or must not (false) declare tools
    times        how often the step may be used: 1 unless given, "always" for no limit
Reply (the step {} is an empty reply)
    text         assistant text, streamed a word at a time
    tool_calls   [{"name", "arguments", "id"?}]; a string as "arguments" is sent verbatim, so it
                 may be broken JSON. Responses only: "namespace" (Codex's MCP tools), and
                 "input" in place of "arguments" for a free-form tool such as apply_patch
    items        Responses only: further output items, sent as they are
    truncated    true: the reply ends at the token limit
    stop         the provider's own word for why the reply ended, such as "refusal"
    reasoning    thinking, signed or sealed as each API does it; with ``thinks=True`` every reply
                 has some, and it must come back by the provider's rules
    usage        laid over the provider's usage object
Faults
    status, error, headers   an HTTP error; "error" fills the provider's error object
    delay, chunk_delay       seconds before the reply, and between stream events
    cut_after                end the stream after this many events, without its closing ones
    stream_error             an error object sent inside the stream (after cut_after events, or 1)
cut_after and stream_error have no effect on a request that is not streamed. The official SDKs
try a 429 or a 5xx three times, so such a step needs "times": 3 or more.

A request that the real API would refuse (see history_rules.py) gets a 400 and uses up no step;
``model.refusals`` lists the reasons.
With ``model.context_tokens`` set, a longer request is refused too (four characters are a token),
and ``GET /v1/models`` gives that size. ``model.pages`` maps further paths to JSON answers.
Each request is logged as one JSON line: n, time, path, step (index or null), body. Headers,
and so keys, are never logged.

For Codex, put this in $CODEX_HOME/config.toml:

    model_provider = "scripted"
    [model_providers.scripted]
    name = "scripted"
    base_url = "http://127.0.0.1:8099/v1"
    wire_api = "responses"
"""

import argparse
import itertools
import json
import re
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.history_rules import LARGEST_REPLY, refusal_of, signature


def words(text):
    return re.findall(r"\S+\s*|\s+", text)


def halves(text):
    """Arguments go out in two pieces, so that a client has to join them."""
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def calls_of(step, n):
    for i, call in enumerate(step.get("tool_calls", [])):
        arguments = call.get("arguments", {})
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        yield {"id": f"call_{n}_{i}", **call, "arguments": text}


# Each API turns a step into (the whole reply, the same reply as a list of stream events).


def responses_api(step, n, body):
    model = body.get("model", "scripted")
    items = []
    if step.get("reasoning"):
        summary = [{"type": "summary_text", "text": step["reasoning"]}]
        items.append({"type": "reasoning", "summary": summary, "encrypted_content": f"sealed-{n}"})
    if step.get("text"):
        part = {"type": "output_text", "text": step["text"], "annotations": []}
        items.append({"type": "message", "role": "assistant", "content": [part]})
        if step.get("reasoning"):
            items[-1]["phase"] = "commentary" if step.get("tool_calls") else "final_answer"
    for call in calls_of(step, n):
        item = {"call_id": call["id"], "name": call["name"]}
        if "namespace" in call:
            item["namespace"] = call["namespace"]
        if "input" in call:
            items.append({"type": "custom_tool_call", **item, "input": call["input"]})
        else:
            items.append({"type": "function_call", **item, "arguments": call["arguments"]})
    items += step.get("items", [])
    items = [{"id": f"item_{n}_{i}", "status": "completed", **x} for i, x in enumerate(items)]

    head = {"id": f"resp_{n}", "object": "response", "created_at": int(time.time()), "model": model}
    head.update(parallel_tool_calls=True, tool_choice="auto", tools=[])
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    whole = {**head, "status": "completed", "output": items, "usage": usage}
    usage.update(step.get("usage", {}))
    if reason := step.get("stop", step.get("truncated") and "max_output_tokens"):
        whole.update(status="incomplete", incomplete_details={"reason": reason})

    events = []

    def emit(kind, **fields):
        events.append({"type": f"response.{kind}", "sequence_number": len(events), **fields})

    emit("created", response={**head, "status": "in_progress", "output": []})
    for index, item in enumerate(items):
        at = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            part, at["content_index"] = item["content"][0], 0
            emit("output_item.added", output_index=index, item={**item, "content": []})
            emit("content_part.added", **at, part={**part, "text": ""})
            for word in words(part["text"]):
                emit("output_text.delta", **at, delta=word, logprobs=[])
            emit("output_text.done", **at, text=part["text"], logprobs=[])
            emit("content_part.done", **at, part=part)
        elif item["type"] == "function_call":
            emit("output_item.added", output_index=index, item={**item, "arguments": ""})
            for piece in halves(item["arguments"]):
                emit("function_call_arguments.delta", **at, delta=piece)
            emit("function_call_arguments.done", **at, arguments=item["arguments"])
        else:
            emit("output_item.added", output_index=index, item=item)
        emit("output_item.done", output_index=index, item=item)
    emit(whole["status"], response=whole)
    return whole, events


def chat_api(step, n, body):
    model = body.get("model", "scripted")
    calls = list(calls_of(step, n))
    finish = "length" if step.get("truncated") else "tool_calls" if calls else "stop"
    finish = step.get("stop", finish)
    head = {"id": f"chatcmpl-{n}", "created": int(time.time()), "model": model}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    usage.update(step.get("usage", {}))
    message = {"role": "assistant", "content": step.get("text")}
    deltas = [{"role": "assistant", "content": ""}]
    if step.get("reasoning"):
        message["reasoning_content"] = deltas[0]["reasoning_content"] = step["reasoning"]
    deltas += [{"content": word} for word in words(step.get("text", ""))]
    for index, call in enumerate(calls):
        entry = {"id": call["id"], "type": "function"}
        if step.get("reasoning") and index == 0:
            entry["extra_content"] = {"google": {"thought_signature": f"sealed-{n}"}}
        function = {"name": call["name"], "arguments": call["arguments"]}
        message.setdefault("tool_calls", []).append({**entry, "function": function})
        pieces = [{**entry, "function": {**function, "arguments": ""}}]
        pieces += [{"function": {"arguments": piece}} for piece in halves(call["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]

    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*map(chunk, deltas), {**chunk({}, finish), "usage": usage}, "[DONE]"]


def messages_api(step, n, body):
    model = body.get("model", "scripted")
    blocks = []  # (whole block, opening block, deltas)
    if step.get("reasoning"):
        thought = {"thinking": step["reasoning"], "signature": signature(body, None)}
        deltas = [{"type": f"{name}_delta", name: text} for name, text in thought.items()]
        opening = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.append((opening | thought, opening, deltas))
    if step.get("text"):
        block = {"type": "text", "text": step["text"]}
        deltas = [{"type": "text_delta", "text": word} for word in words(step["text"])]
        blocks.append((block, {**block, "text": ""}, deltas))
    for call in calls_of(step, n):
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        pieces = halves(call["arguments"])
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        try:
            blocks.append(({**block, "input": json.loads(call["arguments"])}, block, deltas))
        except ValueError:
            blocks.append((block, block, deltas))
    stop = "tool_use" if step.get("tool_calls") else "end_turn"
    stop = step.get("stop", "max_tokens" if step.get("truncated") else stop)
    ending = {"stop_reason": stop, "stop_sequence": None}
    usage = {"input_tokens": 10, "output_tokens": 5, **step.get("usage", {})}
    head = {
        "id": f"msg_{n}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "usage": usage,
    }

    events = [{"type": "message_start", "message": {**head, "content": [], "stop_reason": None}}]
    for index, (_, opening, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return {**head, "content": [block for block, _, _ in blocks], **ending}, events


def gemini_api(step, n, body):
    calls = [
        {"functionCall": {"name": call["name"], "args": call["arguments"]}}
        for call in step.get("tool_calls", [])
    ]
    parts = [*({"text": word} for word in words(step.get("text", ""))), *calls]
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}

    def reply(parts, **ending):
        candidate = {"content": {"role": "model", "parts": parts}, **ending}
        return {"candidates": [candidate], "responseId": f"reply-{n}", "usageMetadata": usage}

    events = [*(reply([part]) for part in parts[:-1]), reply(parts[-1:], finishReason="STOP")]
    return reply(parts, finishReason="STOP"), events


APIS = {
    "/responses": responses_api,
    "/chat/completions": chat_api,
    "/messages": messages_api,
    ":generateContent": gemini_api,
    ":streamGenerateContent": gemini_api,
}


def error_body(api, fields):
    error = {"type": "scripted_error", "message": "scripted error", **fields}
    return {"type": "error", "error": error} if api is messages_api else {"error": error}


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0]
        if path == "/requests":
            return self.send_json(200, self.server.requests)
        self.server.record(path, None, scripted=False)
        if path in self.server.pages:
            return self.send_json(200, self.server.pages[path])
        size = self.server.context_tokens
        if path.endswith("/models"):
            entry = {"id": "scripted", **({"context_length": size} if size else {})}
            return self.send_json(200, {"object": "list", "data": [entry]})
        if path.endswith("/models/scripted") and size:
            limits = {"max_input_tokens": size, "max_tokens": LARGEST_REPLY}
            return self.send_json(200, {"id": "scripted", **limits})
        return self.send_json(404, error_body(None, {"message": "no such route"}))

    def do_POST(self):
        path = self.path.partition("?")[0]
        data, arrived = self.rfile.read(int(self.headers.get("Content-Length", 0))), time.time()
        try:
            body = json.loads(data)
        except ValueError:
            self.server.record(path, None, scripted=False)
            return self.send_json(400, error_body(None, {"message": "the body is not JSON"}))
        if path == "/script":
            self.server.load(body)
            return self.send_json(200, {})
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        checked = api not in (None, gemini_api)
        refusal = checked and (refusal_of(path, body, self.server.thinks) or self.overflow(body))
        n, step = self.server.record(path, body, api is not None and not refusal, arrived)
        if refusal:
            self.server.refusals.append(refusal)
            error = {"type": "invalid_request_error", "message": refusal}
            return self.send_json(400, error_body(api, error))
        if api is None:
            return self.send_json(404, error_body(None, {"message": "no such route"}))
        if step is None:
            return self.send_json(400, error_body(api, {"message": "script exhausted"}))
        return self.play(api, step, n, body)

    def overflow(self, body):
        size = self.server.context_tokens
        if size and (tokens := len(json.dumps(body, ensure_ascii=False)) // 4) > size:
            return f"prompt is too long: {tokens} tokens > {size} maximum"
        return None

    def play(self, api, step, n, body):
        if self.server.thinks:
            step = {"reasoning": "Let me think.", **step}
        time.sleep(step.get("delay", 0))
        if "status" in step:
            error = error_body(api, step.get("error", {}))
            return self.send_json(step["status"], error, step.get("headers"))
        whole, events = api(step, n, body)
        if not (body.get("stream") or ":stream" in self.path):
            return self.send_json(200, whole)
        if "stream_error" in step:
            failure = error_body(api, step["stream_error"])
            if api is responses_api:
                failed = {**whole, "status": "failed", "output": [], **failure}
                failure = {"type": "response.failed", "response": failed}
            events = [*events[: step.get("cut_after", 1)], failure]
        elif "cut_after" in step:
            events = events[: step["cut_after"]]
        return self.send_events(events, step.get("chunk_delay", 0))

    def send_events(self, events, pause):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if isinstance(event, str):
                frame = f"data: {event}\n\n"
            else:
                name = f"event: {event['type']}\n" if "type" in event else ""
                frame = f"{name}data: {json.dumps(event)}\n\n"
            self.wfile.write(frame.encode())
            time.sleep(pause)

    def send_json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, text in (headers or {}).items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(data)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, steps=(), port=0, log=None, *, thinks=False):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.refusals = []
        self.thinks = thinks
        self.context_tokens = None
        self.pages = {}
        self._log = log
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self.load(steps)

    def load(self, steps):
        """Replace the script; the requests seen so far are kept."""
        with self._lock:
            self._steps = list(steps)
            self._used = [0] * len(self._steps)

    def record(self, path, body, scripted, arrived=None):
        """Log a request; return its number and the step that answers it, if any."""
        with self._lock:
            n, index = next(self._numbers), self._take(body) if scripted else None
            times = {"arrived": arrived, "time": time.time()}  # before and after it is checked
            entry = {"n": n, **times, "path": path, "step": index, "body": body}
            self.requests.append(entry)
            if self._log:
                with open(self._log, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry) + "\n")
            return n, None if index is None else self._steps[index]

    def _take(self, body):
        text, has_tools = json.dumps(body, ensure_ascii=False), bool(body.get("tools"))
        for index, step in enumerate(self._steps):
            times = step.get("times", 1)
            if times != "always" and self._used[index] >= times:
                continue
            wanted = json.dumps(step.get("when", ""), ensure_ascii=False)[1:-1]
            if wanted in text and step.get("has_tools", has_tools) == has_tools:
                self._used[index] += 1
                return index
        return None

    def handle_error(self, request, client_address):
        # A client hangs up when its turn is stopped.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("script", help="JSON file with the list of steps")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--log", help="append each request to this file as a JSON line")
    args = parser.parse_args()
    with open(args.script, encoding="utf-8") as file:
        server = ScriptedModel(json.load(file), args.port, args.log)
    print(server.url, flush=True)
    with suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
