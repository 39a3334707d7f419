"""What the model is told before a turn. Notes go at the end, so that the provider's cache holds."""

from collections.abc import Iterator

from backscroll.engine.journal import Journal
from backscroll.engine.prompts import prompt
from backscroll.engine.summaries import standing
from backscroll.text import clip
from backscroll_scanner.model import State
from backscroll_scanner.reader_kit.values import Json, readable
from backscroll_scanner.readers.backscroll.records import Note

_MEMORY_CHARACTERS = 16_000


def notes_on_resuming(journal: Journal, *, with_message: bool) -> Iterator[Note]:
    parts = []
    if journal.state is State.INTERRUPTED:
        parts.append(prompt("interrupted", standing=standing(journal.steps)))
    elif journal.cause:
        parts.append(prompt("failed", cause=journal.cause.label.lower()))
    if parts:
        parts += [memory_note(journal.memory), "" if with_message else prompt("ask")]
        yield Note("\n\n".join(filter(None, parts)))


def memory_note(memory: Json) -> str:
    return prompt("memory", memory=clip(readable(memory), _MEMORY_CHARACTERS)) if memory else ""
