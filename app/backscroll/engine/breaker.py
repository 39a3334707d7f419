"""Notices a turn that makes no progress. It nudges the model first, and then halts the turn."""

import re
from collections import Counter

import msgspec

from backscroll.engine.history import sendable_arguments
from backscroll.text import start_of
from backscroll_scanner.model import Status
from backscroll_scanner.readers.backscroll.records import Call, Result

_SAME_FAILURE_NUDGE, _SAME_FAILURE = 2, 3
_ANY_FAILURE_NUDGE, _ANY_FAILURE = 4, 6
_SAME_REFUSAL = 2
_SAME_RECOVERABLE, _ANY_RECOVERABLE = 8, 12
_SAME_SUCCESS = 3
_QUOTED_CHARACTERS = 600

_RECOVERABLE = re.compile(
    r"timed?[ -]?out|temporar(y|ily) (fail|unavailable)|connection (was )?(reset|refused|closed"
    r"|aborted)|(network|host) (is )?unreachable|no route to host|\bdns\b|could not resolve"
    r"|name or service not known|rate[ _-]?limit|too many requests|bad gateway|service unavailable"
    r"|\b(http|status|code|error)\S*\W{1,3}50[234]\b",
    re.IGNORECASE,
)
_UNCONNECTED = re.compile(
    r"(not|isn't) (yet )?(connected|authenticated|(signed|logged) in)|\bconnect your\b"
    r"|no (active|connected) (account|connection)|unauthori[sz]ed|needs? to (be )?connect"
    r"|(authentication|authorization|login|sign-in) (is )?required",
    re.IGNORECASE,
)


class _Streak:
    def __init__(self) -> None:
        self._key: object = None
        self._length = 0

    def add(self, key: object = None) -> int:
        """Count one more of the same, or start again with something else."""
        self._length = self._length + 1 if key == self._key else 1
        self._key = key
        return self._length

    def clear(self) -> None:
        self._length = 0


class Breaker:
    """Lives for one turn."""

    def __init__(self) -> None:
        self.halt: str | None = None  # the reason, in words for the person
        self._nudge: str | None = None
        self._same_failure, self._failures = _Streak(), _Streak()
        self._refusals, self._recoverable, self._successes = _Streak(), _Streak(), _Streak()
        self._recoverable_calls: Counter[bytes] = Counter()
        self._batch: list[bytes] = []
        self._batch_failed = False

    def see(self, call: Call, result: Result, *, refused: bool, server: str | None) -> None:
        identity = msgspec.json.encode((call.name, sendable_arguments(call)), order="sorted")
        self._batch.append(identity)
        if result.status is Status.OK:
            for streak in (self._same_failure, self._failures, self._refusals, self._recoverable):
                streak.clear()
            return
        self._batch_failed = True
        if not refused:
            self._refusals.clear()
        if refused and self._refusals.add(identity) >= _SAME_REFUSAL:
            self._stop(f"The call to {call.name} was refused, and I issued it again.")
        elif server and not refused and _UNCONNECTED.search(result.output):
            self._stop(f"The integration {server} is not connected. Please connect it.", result)
        elif not refused and _RECOVERABLE.search(result.output):
            self._see_recoverable(identity, result)
        else:
            self._see_failure(identity, result)

    def end_batch(self) -> str | None:
        """Give a nudge for the model, if one is due."""
        if self._batch_failed:
            self._successes.clear()
        elif self._successes.add(self._batch) >= _SAME_SUCCESS:
            self._stop(f"I made the same successful calls {_SAME_SUCCESS} times in a row.")
        nudge, self._nudge, self._batch, self._batch_failed = self._nudge, None, [], False
        return None if self.halt else nudge

    def _see_recoverable(self, identity: bytes, result: Result) -> None:
        self._recoverable_calls[identity] += 1
        in_a_row = self._recoverable.add()
        if self._recoverable_calls[identity] >= _SAME_RECOVERABLE:
            self._stop(f"{result.name} met a transient fault {_SAME_RECOVERABLE} times.", result)
        elif in_a_row >= _ANY_RECOVERABLE:
            self._stop(f"{in_a_row} calls in a row met a transient fault.", result)

    def _see_failure(self, identity: bytes, result: Result) -> None:
        self._recoverable.clear()
        same = self._same_failure.add((identity, result.output.strip().partition("\n")[0]))
        in_a_row = self._failures.add()
        if same >= _SAME_FAILURE:
            self._stop(f"{result.name} failed in the same way {same} times in a row.", result)
        elif in_a_row >= _ANY_FAILURE:
            self._stop(f"{in_a_row} calls in a row failed.", result)
        elif same == _SAME_FAILURE_NUDGE:
            self._nudge = "That call has failed twice in the same way. Do not repeat it."
        elif in_a_row == _ANY_FAILURE_NUDGE:
            self._nudge = "Your last calls all failed. Try another way, or tell the user why not."

    def _stop(self, reason: str, last: Result | None = None) -> None:
        if last:
            reason += f" The last error was: {start_of(last.output.strip(), _QUOTED_CHARACTERS)}"
        self.halt = self.halt or reason
