"""Steps are logged as they finish, some twice, and a rewind leaves the abandoned ones in place."""

import zlib
from bisect import insort
from typing import NamedTuple

from backscroll_scanner.model import Divider, Place
from backscroll_scanner.reader_kit.errors import Rewritten
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_int, as_text, as_time, dump
from backscroll_scanner.readers.antigravity.state import State
from backscroll_scanner.readers.antigravity.transcript import PROMPT, REPLY, Transcript

_HELD_BACK = 32  # far more than a step is ever late by


class _Step(NamedTuple):
    number: int
    record: Json
    place: Place | None


class InOrder:
    def __init__(self, out: Recorder, transcript: Transcript) -> None:
        self._out, self._transcript = out, transcript
        self._state = out.state(State)
        self._held: list[_Step] = []
        self._read_before = self._state.last_index

    def take(self, record: Json) -> None:
        state, kind = self._state, as_text(record.get("type"))
        if (index := as_int(record.get("step_index"))) is None:
            self._out.note_unread(f"step/{kind}")
            return
        if (digest := index % (1 << 31) << 32 | zlib.crc32(dump(record))) in state.seen:
            return
        if index <= self._read_before:
            raise Rewritten  # it belongs among what was already handed on
        state.seen.add(digest)
        step = _Step(index, record, self._out.place)
        if kind == PROMPT:
            while self._holds_speech_from(index):  # so that a rewind can be told
                self._hand_on()
            self._rewind(index, as_time(record.get("created_at")) or 0.0)
        insort(self._held, step, key=lambda each: each.number)
        if len(self._held) > _HELD_BACK:
            self._hand_on()

    def drain(self) -> None:
        while self._held:
            self._hand_on()

    def _holds_speech_from(self, index: int) -> bool:
        return any(
            s.number >= index and s.record.get("type") in (PROMPT, REPLY) for s in self._held
        )

    def _hand_on(self) -> None:
        index, record, self._out.place = self._held.pop(0)
        self._state.last_index = max(self._state.last_index, index)
        self._transcript.take(index, record)

    def _rewind(self, index: int, time: float) -> None:
        out, state = self._out, self._state
        abandoned = [prompt for prompt in state.prompts if prompt[0] >= index]
        if not abandoned and index <= state.last_reply[0] and time > state.last_reply[1]:
            abandoned = state.prompts[-1:]
        if abandoned:
            self.drain()
            out.undo(abandoned[0][1])
            out.divider(Divider.ROLLBACK, "Rewound to an earlier prompt")
            del state.prompts[-len(abandoned) :]
            state.waiting, state.last_reply, state.last_index = [], (-1, 0.0), index
