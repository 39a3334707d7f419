"""Turns a chat of the editor's database into events. Each message or call is a row: a bubble."""

import sqlite3

from backscroll_scanner.model import Failure, Place, Tokens
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.tokens import counts
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, as_time, parse
from backscroll_scanner.readers.cursor import database
from backscroll_scanner.readers.cursor.prompts import add_prompt
from backscroll_scanner.readers.cursor.results import add_stored_call

_USER = 1
_AUTOMATIC_MODEL = "default"


class Bubbles:
    def __init__(self, out: Recorder, connection: sqlite3.Connection, path: str) -> None:
        self._out, self._connection, self._path = out, connection, path
        self._retries = Retries()
        self._names_models = False

    def write(self, chat_id: str) -> None:
        out, chat = self._out, database.chat_row(self._connection, chat_id)
        out.facts.started_at = out.time = as_time(chat.get("createdAt"))
        for header in database.headers_of(chat):
            if stored := database.stored_bubble(self._connection, chat_id, header):
                out.place = Place(row=as_text(header.get("bubbleId")))
                with skipping(out, self._path, f"message {out.place.row} of the chat {chat_id}"):
                    self._take(as_dict(parse(stored)))
        out.place = None
        if not self._names_models:
            self._use_model(chat.get("modelConfig"))
        # No other status was seen in a real chat, so any other leaves the ending unknown.
        if chat.get("status") == "completed" and out.turn_is_open:
            out.complete()

    def _take(self, bubble: Json) -> None:
        out, text = self._out, as_text(bubble.get("text"))
        sent = as_dict(bubble.get("timingInfo")).get("clientRpcSendTime")
        out.time = as_time(bubble.get("createdAt")) or as_time(sent) or out.time
        self._use_model(bubble.get("modelInfo"))
        out.spend(Tokens(*counts(bubble.get("tokenCount"), "inputTokens", "outputTokens")))
        if bubble.get("type") == _USER:
            self._retries = Retries()
            add_prompt(out, text)
            return
        call = as_dict(bubble.get("toolFormerData"))
        if text or call.get("name"):
            self._retries.go_on(out)
            out.continue_turn()
        thoughts = as_dicts([bubble.get("thinking")]) or as_dicts(bubble.get("allThinkingBlocks"))
        out.reasoning("\n\n".join(as_text(thought.get("text")) for thought in thoughts))
        out.reply(text)
        if call.get("name"):
            add_stored_call(out, call, self._connection)
        if error := as_dict(bubble.get("errorDetails")):
            self._retries.fail(out, _failure(error))

    def _use_model(self, named: object) -> None:
        if (model := as_text(as_dict(named).get("modelName"))) not in ("", _AUTOMATIC_MODEL):
            self._names_models = True
            self._out.use_model(model)


def _failure(error: Json) -> Failure:
    message = "\n".join(filter(None, (as_text(error.get(key)) for key in ("title", "message"))))
    return Failure(cause_of_error(message), message)
