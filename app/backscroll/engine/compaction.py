"""Shortens a history without a model: recent turns stay whole, and older ones become a digest."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from backscroll.engine.notes import memory_note
from backscroll.text import clip, start_of
from backscroll_scanner.reader_kit.values import Json
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    Compaction,
    Item,
    Note,
    Result,
    User,
)

_HEADING = "Earlier parts of the conversation, shortened:"
_DIGEST_CHARACTERS = range(600, 40_000)
_SHORTEST_OUTPUT = 500


def size_of(items: Iterable[Item]) -> int:
    """In characters."""
    return sum(map(len, texts_of(items)))


def texts_of(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        yield item.output if isinstance(item, Result) else item.text
        if isinstance(item, Assistant):
            yield from (call.arguments for call in item.calls)


def compact(history: Sequence[Item], memory: Json, target: int) -> Compaction:
    """Aim at `target` characters. The person's last message is never shortened."""
    room = target * 3 // 4
    starts = _turn_starts(history)
    first = starts.pop()
    room -= size_of(history[first:])
    while starts and (size := size_of(history[starts[-1] : first])) <= room:
        first, room = starts.pop(), room - size
    older, kept = list(history[:first]), list(history[first:])
    if room < 0:
        dropped, kept = _squeeze(kept, target * 3 // 4)
        older += dropped
    budget = min(max(target // 4, _DIGEST_CHARACTERS.start), _DIGEST_CHARACTERS.stop)
    digest = clip("\n".join(_digest(older)), budget) or "Long tool outputs were cut."
    summary = "\n".join(filter(None, (_HEADING, digest, memory_note(memory))))
    return Compaction(summary, tuple(kept))


def _turn_starts(history: Sequence[Item]) -> list[int]:
    """A turn starts at the person's message, or at the notes that lead up to it."""
    starts = {0}
    for at, item in enumerate(history):
        if isinstance(item, User):
            while at > 1 and isinstance(history[at - 1], Note):
                at -= 1
            starts.add(at)
    return sorted(starts)


def _squeeze(turn: list[Item], room: int) -> tuple[list[Item], list[Item]]:
    """Cut the outputs of a turn that is too long by itself, then give up its earliest rounds."""
    outputs = sum(isinstance(item, Result) for item in turn)
    limit = max(room // max(outputs, 1), _SHORTEST_OUTPUT)
    turn = [replace(i, output=clip(i.output, limit)) if isinstance(i, Result) else i for i in turn]
    rounds = [at for at, item in enumerate(turn) if isinstance(item, Assistant)]
    if not rounds:
        return [], turn
    first, excess = rounds[0], size_of(turn) - room
    for following in rounds[1:]:
        if excess <= 0:
            break
        first, excess = following, excess - size_of(turn[first:following])
    return turn[rounds[0] : first], turn[: rounds[0]] + turn[first:]


def _digest(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        match item:
            case Note(text=text) if text.startswith(_HEADING):
                yield text.removeprefix(_HEADING).strip()
            case Note(text=text):
                yield f"Note: {start_of(text, 1500)}"
            case User(text=text):
                yield f"User: {start_of(text, 600)}"
            case Assistant(text=text, calls=calls):
                if text:
                    yield f"Assistant: {start_of(text, 400)}"
                yield from (f"Called {call.name}: {start_of(call.input, 150)}" for call in calls)
            case Result(name=name, status=status, output=output):
                yield f"{name} {status}: {start_of(output, 150)}"
