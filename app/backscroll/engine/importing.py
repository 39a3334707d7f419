"""Turns another thread's live history into the records that a continuation starts with."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import orjson
from msgspec import Struct

from backscroll.engine.history import fresh_id
from backscroll.engine.workspace import OUTPUT_BYTES
from backscroll.text import clip
from backscroll_scanner.model import Action, Divider, Event, Kind, State, Status, Thread
from backscroll_scanner.reader_kit.values import BadJson, Json, embedded, parse
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Item, Note, Result, User

if TYPE_CHECKING:
    from backscroll.library.library import Library

_PAGE = 500
_MOST_CHARACTERS = 8_000_000  # several times what any model can be sent


class Past(Struct, frozen=True):
    items: list[Item]
    memory: Json


def past_of(thread: Thread) -> Past:
    from backscroll.library.library import Library  # only a thread's first turn needs the index

    with Library() as library:
        events = _live_events(library, thread)
        snapshot = library.snapshot(thread)
    items = [item for event in events for item in _items(event, thread.updated_at)]
    return Past(items, _memory(snapshot.memory if snapshot else b""))


def _live_events(library: "Library", thread: Thread) -> list[Event]:
    """Go back to the last summary that can be read, or as far as the limit allows."""
    live: list[Event] = []
    room = _MOST_CHARACTERS
    for event in _newest_first(library, thread):
        if event.undone or event.kind in (Kind.CONTEXT, Kind.REASONING):
            continue
        live.append(event)
        if event.divider is Divider.COMPACTION and event.text.strip():
            break
        room -= len(event.text) + len(event.input) + min(len(event.output), OUTPUT_BYTES)
        if room < 0:
            live.append(Event(Kind.DIVIDER, divider=Divider.GAP))
            break
    live.reverse()
    if not any(event.kind is Kind.TOOL for event in live):
        # Some agents record their calls only in a failure's snapshot.
        live = [each for event in live for each in (*_tool_log(event), event)]
    return live


def _newest_first(library: "Library", thread: Thread) -> Iterator[Event]:
    current = library.thread(thread.key)
    for stop in range(current.events, 0, -_PAGE):
        yield from reversed(library.events(current, max(0, stop - _PAGE), stop))


def _tool_log(event: Event) -> Iterable[Event]:
    return event.failure.tool_log if event.failure else ()


def _items(event: Event, fallback_time: float) -> Iterator[Item]:
    stamp: Json = {"time": event.time or fallback_time, "inherited": True}
    if event.kind is Kind.USER:
        yield User(event.text + "\n[An image was attached.]" * len(event.images), **stamp)
    elif event.kind is Kind.ASSISTANT:
        yield Assistant(event.text, **stamp)
    elif event.kind is Kind.TOOL:
        call = Call(fresh_id(), event.name, _arguments(event), event.input, event.action)
        status, output = event.status or Status.UNFINISHED, clip(event.output, OUTPUT_BYTES)
        if status is Status.UNFINISHED:
            output = f"{output}\nInterrupted. It may or may not have taken effect.".lstrip()
        yield Assistant(calls=(call,), **stamp)
        yield Result(call.id, call.name, status, output, event.exit_code, event.changes, **stamp)
    elif note := _note(event):
        yield Note(note, **stamp)


def _note(event: Event) -> str | None:
    if event.divider is Divider.COMPACTION and event.text.strip():
        return f"A summary of the conversation before this point:\n{event.text}"
    if event.divider is Divider.GAP:
        return "A part of the conversation is missing here."
    if event.failure and event.failure.cause.state is State.FAILED:
        return f"The turn failed here. {event.failure.cause.label}: {clip(event.text, 2000)}"
    return None


def _arguments(event: Event) -> str:
    if event.action is Action.RUN:
        arguments = {"command": event.input}
    else:
        arguments = embedded(event.input) or {"input": event.input}
    return orjson.dumps(arguments).decode()


def _memory(recorded: bytes) -> Json:
    try:
        memory = parse(recorded)
    except BadJson:
        return {}
    return memory if isinstance(memory, dict) else {"memory": memory} if memory else {}
