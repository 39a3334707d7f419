"""Tells new records from those that were written before, in this file or in another."""

from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text
from backscroll_scanner.readers.claude.clues import is_copied_reply
from backscroll_scanner.readers.claude.rollout import Rollout
from backscroll_scanner.readers.claude.state import State

_HORIZON_RECORDS = 64


class UnmarkedCopy(Exception):
    """A reply shows that what came before it was copied too. Count them, and start over."""


class Copies:
    def __init__(self, rollout: Rollout, out: Recorder) -> None:
        self._rollout = rollout
        self._out = out
        self._lineage = out.state(State).lineage
        self._state = out.state(State).copies

    def is_repeat(self, record: Json) -> bool:
        """Records are often a little out of order, so only a far older one costs a look back."""
        state, time, uuid = self._state, self._out.time or 0.0, record.get("uuid")
        state.records += 1
        if not state.records % _HORIZON_RECORDS:
            state.horizons = state.horizons[1], state.latest
        if time > state.latest:
            state.latest = time
            return False
        if not isinstance(uuid, str) or self._out.place is None:
            return False
        if self._lineage.knows(uuid):
            return True
        return time <= state.horizons[0] and self._rollout.has_before(uuid, self._out.place)

    def has_passed(self, uuid: str) -> bool:
        """Say whether an earlier record of this file has the uuid."""
        place = self._out.place
        if place is None or not self._out.count:
            return False
        return self._lineage.knows(uuid) or self._rollout.has_before(uuid, place)

    def trace(self, record: Json, *, opens: bool) -> None:
        """Note whether a record was inherited, and from whom.

        `opens` marks a prompt or reply: the other records of a copied turn bear no sign.
        """
        state = self._state
        if state.awaits_task:
            state.awaits_task = record.get("type") == "assistant"
        if state.replies_read < state.replies:
            self._inherit(as_text(record.get("requestSessionId")))
        elif "forkedFrom" in record:
            self._inherit(as_text(as_dict(record["forkedFrom"]).get("sessionId")))
        elif state.awaits_task:
            self._inherit("")
        elif self._rollout.side.source_files and (sources := self._sources_with(record, opens)):
            self._inherit("" if self._rollout.side.kinship.parent in sources else sources[0])
        elif state.inheriting and (opens or not state.replies):
            state.inheriting = False
            self._out.inherit(False)

    def count_reply(self, record: Json) -> None:
        """Call it for each reply, after `trace`."""
        if "requestSessionId" in record and is_copied_reply(record):
            if self._state.replies_read == self._state.replies:
                raise UnmarkedCopy
            self._state.replies_read += 1

    def _sources_with(self, record: Json, opens: bool) -> list[str]:
        if self._state.left_sources:
            return []
        sources = self._rollout.sources_with(as_text(record.get("uuid")))
        self._state.left_sources = opens and not sources
        return sources

    def _inherit(self, source: str) -> None:
        self._state.inheriting = True
        self._out.inherit(True)
        if source and not self._out.facts.spawned:
            self._out.facts.parent_id = source
