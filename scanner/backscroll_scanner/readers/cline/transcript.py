"""Turns a Cline thread's messages into events."""

import re

from backscroll_scanner.model import Cause, Divider, EventDetails, Failure, Place
from backscroll_scanner.reader_kit.causes import cause_of_error
from backscroll_scanner.reader_kit.images import images_within
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.rows import skipping
from backscroll_scanner.reader_kit.tokens import cache_within_input, counts
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_text,
    as_time,
    required,
    texts_of,
)
from backscroll_scanner.readers.cline.manifest import Manifest
from backscroll_scanner.readers.cline.tools import SUBMIT, add_result, describe

_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_WRAPPER = re.compile(r"<(user_input|user_command|task)\b[^<>]*>")
_MODE_NOTICE = re.compile(r"\A<mode_notice>[^<]*</mode_notice>\s*")
_GENERATED = (
    "[TASK RESUMPTION]",
    "The user approved switching to act mode.",
    "Warning: this is a legacy conversation",
)
_INJECTED = ("[SYSTEM]", "<environment_details>", "<system", *_GENERATED)
_STOPPED = re.compile(r"\b(app|client)\b.{0,40}\bdisconnected|(abort|cancell)ed by (the )?user")
_BLOCKS = (
    "text",
    "thinking",
    "redacted_thinking",
    "tool_use",
    "tool_result",
    "image",
    "media",
    "file",
)


class Transcript:
    def __init__(self, out: Recorder, path: str, manifest: Manifest) -> None:
        self._out, self._path, self._manifest = out, path, manifest
        self._retries = Retries()
        self._uses: dict[str, Json] = {}  # by id, until their results come
        self._after_result = False

    def write(self, messages: list[object]) -> None:
        out, manifest = self._out, self._manifest
        out.record_branch(manifest.branch)
        for number, message in enumerate(messages):
            out.place = Place(row=str(number))
            with skipping(out, self._path, f"message {number + 1}"):
                self._message(as_dict(message))
        out.place, out.facts.hidden = None, not out.count
        if out.turn_is_open and manifest.status == "cancelled":
            out.fail(Failure(Cause.STOPPED_BY_USER))
        elif manifest.status in ("completed", "idle") and not out.has_open_calls:
            out.end_unrecorded()

    def _message(self, message: Json) -> None:
        out, role = self._out, required(message, "role", str)
        blocks, metadata = self._blocks(message), as_dict(message.get("metadata"))
        out.time = as_time(message.get("ts")) or out.time
        out.inherit((out.time or 0) < (self._manifest.forked_at or 0))
        if metadata.get("kind") == "compaction_summary":
            out.divider(Divider.COMPACTION, as_text(metadata.get("summary")) or texts_of(blocks))
        elif metadata.get("displayRole") == "error":
            self._retries.fail(out, _failure(texts_of(blocks), during_a_call=out.has_open_calls))
        elif (
            metadata.get("displayRole") in ("system", "status") or metadata.get("userRunSpan") == 0
        ):
            out.context(texts_of(blocks))
        elif role == "assistant":
            self._assistant(message, blocks)
        elif role in ("user", "tool"):
            self._user(message, blocks)
        else:
            out.note_unread(f"message/{role}")

    def _blocks(self, message: Json) -> list[Json]:
        if isinstance(content := message.get("content"), str):
            return [{"type": "text", "text": content}]
        blocks = as_dicts(required(message, "content", list))
        for block in blocks:
            if block.get("type") not in _BLOCKS:
                self._out.note_unread(f"content/{as_text(block.get('type'))}")
        return [block for block in blocks if block.get("type") in _BLOCKS]

    def _user(self, message: Json, blocks: list[Json]) -> None:
        out = self._out
        for block in blocks:
            if block["type"] == "tool_result":
                self._result(message, block)
        typed, injected = _split([as_text(b.get("text")) for b in blocks if b["type"] == "text"])
        pictures = [block for block in blocks if block["type"] == "image"]
        if typed or pictures:
            self._begin_turn()
            out.prompt(typed, images=images_within(pictures, message, out.place))
        out.context(injected)
        for block in blocks:
            if block["type"] == "file":
                out.context(f"{as_text(block.get('path'))}\n{as_text(block.get('content'))}")

    def _begin_turn(self) -> None:
        """Straight after a result, a message steers the turn that is running."""
        out = self._out
        if not out.has_open_calls:
            if self._after_result and out.turn_is_open:
                return
            out.end_unrecorded()  # a prompt without a reply
        out.begin_turn()
        self._retries, self._after_result = Retries(), False

    def _result(self, message: Json, block: Json) -> None:
        out, use = self._out, self._uses.pop(as_text(block.get("tool_use_id")), {})
        images = images_within(block, message, out.place)
        failed = add_result(out, block, use, EventDetails(images=images))
        self._after_result = True
        if use.get("name") == SUBMIT and not failed:
            out.reply(as_text(as_dict(use.get("input")).get("summary")))
            out.complete()

    def _assistant(self, message: Json, blocks: list[Json]) -> None:
        out, self._after_result = self._out, False
        out.use_model(as_text(as_dict(message.get("modelInfo")).get("id")) or self._manifest.model)
        out.spend(cache_within_input(*counts(message.get("metrics"), *_TOKENS)))
        self._retries.go_on(out)
        out.continue_turn()
        for block in blocks:
            if block["type"] == "text":
                out.reply(as_text(block.get("text")))
            elif block["type"] == "thinking":
                out.reasoning(as_text(block.get("thinking")))
            elif block["type"] == "tool_use":
                call_id, name = as_text(block.get("id")), required(block, "name", str)
                describe(name, block.get("input"), out.facts.cwd).add_to(out, call_id, name)
                self._uses[call_id] = block
        if not any(block["type"] == "tool_use" for block in blocks):
            out.complete()


def _split(texts: list[str]) -> tuple[str, str]:
    """Give what was typed and what was injected. A sub-agent's task has no wrapper."""
    typed: list[str] = []
    injected: list[str] = []
    for stored in texts:
        text = _MODE_NOTICE.sub("", stored)
        if (opening := _WRAPPER.match(text)) and (closing := f"</{opening[1]}>") in text:
            # What was typed is not escaped, so it ends at the last closing tag.
            inside, _, after = text[opening.end() :].rpartition(closing)
            inside = _MODE_NOTICE.sub("", inside).strip()
            (injected if inside.startswith(_GENERATED) else typed).append(inside)
            injected.append(after.strip())
        else:
            (injected if text.startswith(_INJECTED) else typed).append(text.strip())
    return "\n".join(filter(None, typed)), "\n".join(filter(None, injected))


def _failure(message: str, *, during_a_call: bool) -> Failure:
    """No status is recorded, but whatever is not a stop came from the provider."""
    if _STOPPED.search(message[:1000]) or (during_a_call and "disconnected" in message):
        return Failure(Cause.STOPPED_BY_USER, message)
    cause = cause_of_error(message)
    return Failure(Cause.PROVIDER_ERROR if cause is Cause.UNKNOWN else cause, message)
