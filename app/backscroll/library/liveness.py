"""Which unfinished threads still run, and which of those wait for the user."""

import time
from collections.abc import Callable, Iterable, Mapping, Set
from functools import lru_cache

from msgspec import Struct

from backscroll.text import start_of
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.model import Event, Kind, Origin, Status, Thread, Waiting
from backscroll_scanner.readers.registry import READERS

NEEDS = {Waiting.APPROVAL: "Needs your approval", Waiting.QUESTION: "Needs your answer"}

_RECENT_SECONDS = 600
_LAST_EVENTS = 32  # more than the calls of one reply
_ASKED_CHARACTERS = 300

Events = Callable[[Thread, int], list[Event]]


class Running(Struct, frozen=True):
    waiting: Waiting | None = None
    asks: str = ""


class Liveness:
    """Its methods block."""

    def __init__(self, events: Events) -> None:
        self.ours: Mapping[str, Waiting] = {}  # by key: our own conversations that wait
        self._events = events
        self._open_calls = lru_cache(maxsize=64)(self._read_open_calls)

    def running(self, unfinished: Iterable[Thread], local: Set[Origin]) -> dict[str, Running]:
        """Give those that run, by key."""
        return {
            thread.key: self._look_at(thread, thread.origin in local)
            for thread in unfinished
            if thread.key in self.ours or _is_running(thread, thread.origin in local)
        }

    def _look_at(self, thread: Thread, is_local: bool) -> Running:
        reader = READERS[thread.agent]
        try:
            calls = self._open_calls(thread)
        except IndexTrouble:
            calls = []  # whoever opens the thread meets it too, and reports it
        questions = [call.input for call in calls if call.name in reader.question_tools]
        waiting = self.ours.get(thread.key) or _sign_of_waiting(thread, bool(questions), is_local)
        if waiting is None:
            return Running()
        asks = questions if waiting is Waiting.QUESTION else [f"{c.name} {c.input}" for c in calls]
        return Running(waiting, _on_one_line(asks[0]) if asks else "")

    def _read_open_calls(self, thread: Thread) -> list[Event]:
        calls: list[Event] = []
        for event in self._events(thread, thread.events - _LAST_EVENTS):
            if event.kind is Kind.USER or event.failure:
                calls.clear()  # what an earlier turn left open waits for nobody
            elif event.status is Status.UNFINISHED and not event.undone:
                calls.append(event)
        return calls


def _sign_of_waiting(thread: Thread, has_open_question: bool, is_local: bool) -> Waiting | None:
    reader = READERS[thread.agent]
    if thread.approval_pending:
        return Waiting.APPROVAL
    if reader.announces_waiting and is_local:
        return reader.waits_for(thread)
    return Waiting.QUESTION if has_open_question else None


def _on_one_line(request: str) -> str:
    return start_of(" ".join(request[: 4 * _ASKED_CHARACTERS].split()), _ASKED_CHARACTERS)


def _is_running(thread: Thread, is_local: bool) -> bool:
    held = READERS[thread.agent].is_held(thread) if is_local else None
    return time.time() - thread.modified_at < _RECENT_SECONDS if held is None else held
