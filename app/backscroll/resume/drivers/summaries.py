"""Backscroll's own summaries of a turn, from the agent's records and with no model."""

from collections.abc import Iterable
from typing import Protocol

from backscroll.engine import summaries
from backscroll.engine.journal import Step
from backscroll.live.conversation import TurnEnded
from backscroll_scanner.model import Event, Kind, State, Status, Thread
from backscroll_scanner.readers.backscroll.records import Call, Result

_PAGE = 200


class Index(Protocol):
    """What a conversation asks of the library."""

    def thread(self, name: str, /) -> Thread: ...

    def events(self, thread: Thread, start: int, stop: int, /) -> list[Event]: ...


def of_silent_turn(tools: Iterable[Event]) -> TurnEnded:
    return TurnEnded(
        State.COMPLETED, summaries.fixed_reply(_steps(tools), None), reply_is_ours=True
    )


def of_interruption(index: Index, key: str) -> TurnEnded:
    """Say what was finished and what was in flight, from the index alone. It blocks."""
    turn: list[Event] = []
    thread = index.thread(key)
    if thread.state is not State.INTERRUPTED:
        return TurnEnded(thread.state, cause=thread.cause)
    for stop in range(thread.events, 0, -_PAGE):
        page = [e for e in index.events(thread, max(0, stop - _PAGE), stop) if not e.undone]
        prompts = [at for at, event in enumerate(page) if event.kind is Kind.USER]
        turn[:0] = page[max(prompts, default=0) :]
        if prompts:
            break
    request = turn[0].text if turn and turn[0].kind is Kind.USER else ""
    summary = summaries.interruption_summary(request, _steps(turn), None)
    return TurnEnded(State.INTERRUPTED, summary, thread.cause, reply_is_ours=True)


def _steps(events: Iterable[Event]) -> list[Step]:
    return [
        Step(
            Call("", event.name, "", event.input),
            result=Result("", event.name, event.status or Status.UNFINISHED, event.output),
        )
        for event in events
        if event.kind is Kind.TOOL
    ]
