"""Applies a Gemini CLI thread's operations to its events."""

import zlib

from msgspec import Struct, field

from backscroll_scanner.model import Cause, Divider, Failure, Image, Tokens
from backscroll_scanner.reader_kit.arguments import arguments_of
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_within
from backscroll_scanner.reader_kit.recent import remember
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.reader_kit.toolbox import add_call
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    as_time,
    required,
)
from backscroll_scanner.readers.gemini.messages import (
    is_injected,
    is_snapshot,
    parts_of,
    steering_in,
    text_of,
    thoughts_of,
    tokens_of,
    typed_in,
)
from backscroll_scanner.readers.gemini.tools import ENDINGS, TOOLBOX, add_result

_KINDS = ("user", "gemini", "info", "error", "warning")
_CANCELLED = "Request cancelled."
_IMPORTED = "Imported session from "
_REMEMBERED_MESSAGES = 500
_REMEMBERED_PROMPTS = 2000
_COPYING_SECONDS = 2


class _Seen(Struct, array_like=True):
    """What became of a message, which later lines may restate."""

    start: int
    text_at: int | None = None
    digest: int = 0
    thoughts: int = 0
    tokens: Tokens = Tokens()
    calls: list[int | None] = []  # each one's position, until it has ended
    is_copy: bool = False


class State(Struct):
    tail: Tail = field(default_factory=Tail)
    messages: dict[str, _Seen] = {}
    prompts: dict[str, _Seen] = {}  # kept for longer, since rewinds lead back to them
    latest: str = ""  # the message that decides how the turn stands
    compressed_at: float | None = None  # set while the copies after a snapshot are passing
    imported_at: float = 0.0
    stopped: bool = False


class Transcript:
    def __init__(self, out: Recorder, path: str) -> None:
        self._out, self._path = out, path
        self._state = out.state(State)
        self._record: Json = {}

    def take(self, record: Json) -> None:
        self._record = record
        if "$rewindTo" in record:
            self._rewind(required(record, "$rewindTo", str))
        elif "$set" in record:
            self._header(required(record, "$set", dict))
        elif "$patch" in record:
            # It edits only what the model is sent, but it marks the end of a compression.
            if "removeIds" in as_dict(record["$patch"]):
                self._state.compressed_at = None
        elif "sessionId" in record:
            self._header(record)
        elif "type" in record:
            self._message(record)
        elif record:
            self._out.note_unread(next(iter(record)))

    def _header(self, header: Json) -> None:
        facts = self._out.facts
        facts.started_at = facts.started_at or as_time(header.get("startTime"))
        facts.spawned = facts.spawned or header.get("kind") == "subagent"
        facts.hidden = facts.hidden or not self._out.count  # until something is said in it
        if "summary" in header and not facts.spawned:  # a sub-agent's is its result
            facts.title = as_text(header["summary"])
        if isinstance(header.get("messages"), list):
            self._replace_all(header["messages"])

    def _replace_all(self, messages: list[object]) -> None:
        """A resume, a rewind or a compression lists what the model has. That loses no history."""
        out, listed = self._out, [as_dict(message) for message in messages]
        ids = [as_text(message.get("id")) for message in listed]
        snapshots = [is_snapshot(text_of(message.get("content"))) for message in listed]
        if out.count and not (any(snapshots) or self._state.prompts.keys() <= set(ids)):
            facts, tail = out.facts, self._state.tail
            out.start_over()
            for name in facts.__struct_fields__:
                setattr(out.facts, name, getattr(facts, name))
            self._state = out.state(State)
            self._state.tail = tail
        known = self._state.messages.keys() | self._state.prompts.keys()
        latest = max((at for at, each in enumerate(ids) if each in known), default=0)
        for at, message in enumerate(listed):
            # An unknown message before a known one was read long ago.
            if at >= latest or ids[at] in known or snapshots[at]:
                with skipping(out, self._path, f"message {at + 1}"):
                    self._message(message)
        self._state.compressed_at = None

    def _rewind(self, message_id: str) -> None:
        out, state = self._out, self._state
        if (seen := state.prompts.get(message_id) or state.messages.get(message_id)) is None:
            out.warn(self._path, "a rewind leads to a message that is not there")
            return
        out.undo(seen.start)
        for known in (state.messages, state.prompts):
            for undone in [key for key, each in known.items() if each.start >= seen.start]:
                del known[undone]
        out.time = None
        out.divider(Divider.ROLLBACK, "Taken back with /rewind")

    def _message(self, message: Json) -> None:
        out, state = self._out, self._state
        if (kind := required(message, "type", str)) not in _KINDS:
            out.note_unread(kind)
            return
        message_id = required(message, "id", str)
        if not isinstance(message.get("content"), list | dict) and "toolCalls" not in message:
            required(message, "content", str)
        out.time = as_time(message.get("timestamp"))
        seen = state.messages.get(message_id) or state.prompts.get(message_id)
        is_new = seen is None
        if seen is None:
            out.inherit(0 < (out.time or 0) < state.imported_at)
            seen = _Seen(out.count)
            remember(state.messages, message_id, seen, _REMEMBERED_MESSAGES)
        if kind == "user":
            self._user(message, seen, is_new=is_new)
        elif kind == "gemini":
            self._gemini(message, seen, is_new=is_new)
        elif is_new:
            self._notice(kind, text_of(message.get("content")))

    def _user(self, message: Json, seen: _Seen, *, is_new: bool) -> None:
        out, state, content = self._out, self._state, message.get("content")
        sent, typed = text_of(content), typed_in(message)
        if not is_new:
            if seen.text_at is not None:
                self._restate(seen, seen.text_at, typed)
        elif steering := steering_in(sent):
            if state.compressed_at is None:
                out.prompt(steering)
        elif any("functionResponse" in part for part in parts_of(content)):
            return
        elif is_injected(sent):
            out.context(sent)
        elif is_snapshot(sent):
            out.divider(Divider.COMPACTION, sent)
            state.compressed_at = out.time or 0.0
        else:
            seen.digest = _digest(typed)
            if not self._is_copied_prompt(seen):
                self._prompt(message, seen, typed, sent)
            remember(state.prompts, message["id"], seen, _REMEMBERED_PROMPTS)

    def _is_copied_prompt(self, seen: _Seen) -> bool:
        state = self._state
        if state.compressed_at is None:
            return False
        if (self._out.time or 0) > state.compressed_at + _COPYING_SECONDS:
            state.compressed_at = None  # the patch that ends the copies was lost
            return False
        originals = (
            each for each in reversed(state.prompts.values()) if each.digest == seen.digest
        )
        seen.start = next(originals, seen).start  # a rewind to the copy undoes its original
        return True

    def _prompt(self, message: Json, seen: _Seen, typed: str, sent: str) -> None:
        out, state = self._out, self._state
        out.facts.hidden, state.latest, state.stopped = False, message["id"], False
        out.begin_turn()
        seen.start = seen.text_at = out.prompt(typed, images=self._images_of(message))
        if sent != typed:
            out.context(sent.removeprefix(typed).strip())

    def _gemini(self, message: Json, seen: _Seen, *, is_new: bool) -> None:
        out, state = self._out, self._state
        if is_new:
            seen.is_copy = state.compressed_at is not None
        if seen.is_copy:
            return
        if is_new:
            out.facts.hidden, state.latest, state.stopped = False, message["id"], False
        out.use_model(as_text(message.get("model")))
        if tokens := tokens_of(message):
            out.spend(tokens - seen.tokens)
            seen.tokens = tokens
        thoughts = thoughts_of(message)
        for thought in thoughts[seen.thoughts :]:
            out.reasoning(thought)
        seen.thoughts = max(seen.thoughts, len(thoughts))
        text = text_of(message.get("content"))
        if seen.text_at is None:
            seen.text_at, seen.digest = out.reply(text), _digest(text)
        else:
            self._restate(seen, seen.text_at, text)
        ended = self._calls(as_dicts(message.get("toolCalls")), seen)
        if state.latest == message["id"] and not state.stopped:
            self._settle(seen, ended)

    def _restate(self, seen: _Seen, position: int, text: str) -> None:
        if text.strip() and (digest := _digest(text)) != seen.digest:
            seen.digest = digest
            self._out.amend(position, text=text)

    def _calls(self, calls: list[Json], seen: _Seen) -> list[Json]:
        """Add what is new of a message's calls, and give those that have just ended."""
        out, ended = self._out, []
        for number, call in enumerate(calls):
            name = required(call, "name", str)
            if number == len(seen.calls):
                seen.calls.append(out.count)
                add_call(
                    out, TOOLBOX, as_text(call.get("id")), name, arguments_of(call.get("args"))
                )
            if (position := seen.calls[number]) is not None and call.get("status") in ENDINGS:
                out.time = as_time(call.get("timestamp")) or out.time
                add_result(out, call, position, self._images_of(call))
                seen.calls[number] = None
                ended.append(call)
        return ended

    def _settle(self, seen: _Seen, ended: list[Json]) -> None:
        out = self._out
        waiting = any(position is not None for position in seen.calls)
        if any((call["name"], call["status"]) == ("complete_task", "success") for call in ended):
            out.complete()
        elif ended and not waiting and all(call["status"] == "cancelled" for call in ended):
            self._stop(Failure(Cause.STOPPED_BY_USER))
        elif not seen.calls and seen.text_at is not None:
            out.complete()
        elif ended or waiting or not seen.calls:
            out.continue_turn()

    def _notice(self, kind: str, text: str) -> None:
        out, state = self._out, self._state
        if text.startswith(_IMPORTED):
            state.imported_at = out.time or 0.0
        # Slash commands report their own errors between turns.
        if kind == "error" and (out.turn_is_open or text.startswith("[API Error")):
            self._stop(Failure(cause_of_error(text), text))
        elif text.strip() == _CANCELLED:
            if not state.stopped:
                self._stop(Failure(Cause.STOPPED_BY_USER, _CANCELLED))
        else:
            out.context(text)

    def _images_of(self, item: Json) -> tuple[Image, ...]:
        own = [item.get("content"), item.get("result")]
        return images_within(own, self._record, self._out.place)

    def _stop(self, failure: Failure) -> None:
        self._state.stopped = True
        self._out.fail(failure)


def _digest(text: str) -> int:
    return zlib.crc32(text.encode())
