"""The first versions wrote a thread as one JSON document of OpenAI chat messages."""

import re

from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, as_time, texts_of
from backscroll_scanner.readers.copilot.tools import add_request, add_result, outcome_of

_CLOCK = re.compile(r"\A<current_datetime>[^<]*</current_datetime>\s*")


def read_whole(document: object, out: Recorder) -> None:
    content = as_dict(document)
    if not isinstance(messages := content.get("chatMessages"), list):
        raise Unreadable('the field "chatMessages" is missing or of the wrong type')
    out.start_over()
    out.time = out.facts.started_at = as_time(content.get("startTime"))
    for message in as_dicts(messages):
        _take(message, out)


def _take(message: Json, out: Recorder) -> None:
    role, text = message.get("role"), texts_of(message.get("content"))
    if role == "user":
        out.begin_turn()
        out.prompt(_CLOCK.sub("", text).partition("<reminder>")[0].strip())
    elif role == "tool":
        add_result(
            out, as_text(message.get("tool_call_id")), outcome_of({"result": {"content": text}})
        )
    elif role == "assistant":
        out.continue_turn()
        out.reply(text)
        calls = as_dicts(message.get("tool_calls"))
        for call in calls:
            function = as_dict(call.get("function"))
            name = as_text(function.get("name"))
            add_request(out, as_text(call.get("id")), name, function.get("arguments"))
        if not calls:
            out.complete()
