"""A model's reply as its stream is read, and its parts in the order in which they go back."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field

from backscroll.text import encodable
from backscroll_scanner.reader_kit.values import Json, as_int
from backscroll_scanner.readers.backscroll.records import Assistant, Call, Part, Reasoning, Usage

Stop = Literal["finished", "length", "refusal", "context"]


class Reply(Struct):
    text: str = ""
    calls: list[Call] = []
    reasoning_blocks: list[Json] = []
    reasoning_text: str = ""
    layout: list[Part] = []
    bound_to: str = ""
    usage: Usage = field(default_factory=Usage)
    stop: Stop | None = None  # None for a stream that closed early, which raises nothing
    stop_detail: str = ""  # in the provider's words

    @property
    def shortfall(self) -> str:
        """Say why a reply that is not finished ended."""
        what = "The model refused" if self.stop == "refusal" else "The model's reply was cut off"
        return f"{what} ({encodable(self.stop_detail)})." if self.stop_detail else f"{what}."

    def end_text(self, phase: str | None = None) -> None:
        self.layout.append(Part("text", len(self.text), phase))

    def add_call(self, call: Call) -> None:
        self.calls.append(call)
        self.layout.append(Part("call"))

    def add_reasoning(self, block: Json) -> None:
        self.reasoning_blocks.append(block)
        self.layout.append(Part("reasoning"))

    def reasoning(self, author: str) -> Reasoning | None:
        """Give what its author needs back, beside the text and the calls."""
        if not (self.reasoning_blocks or self.reasoning_text or any(p.phase for p in self.layout)):
            return None
        blocks, layout = tuple(self.reasoning_blocks), tuple(self.layout)
        return Reasoning(author, blocks, self.reasoning_text, layout, self.bound_to)


class Passage(Struct, frozen=True):
    text: str
    phase: str | None = None


def parts_of(message: Assistant, reasoning: Reasoning | None) -> Iterator[Json | Passage | Call]:
    """Without a recorded layout, the order is reasoning, text, calls."""
    blocks, calls = list(reasoning.blocks if reasoning else ()), list(message.calls)
    start = 0
    for part in reasoning.layout if reasoning else ():
        if part.kind == "reasoning" and blocks:
            yield blocks.pop(0)
        elif part.kind == "call" and calls:
            yield calls.pop(0)
        elif part.kind == "text" and (text := message.text[start : part.end]).strip():
            yield Passage(text, part.phase)
            start = part.end
    yield from blocks
    if message.text[start:].strip():
        yield Passage(message.text[start:])
    yield from calls


def usage_with_cache_inside(prompt: object, output: object, details: object) -> Usage:
    """OpenAI's count of a prompt includes what was cached, which ours sets apart."""
    read, written = (
        count(getattr(details, name, 0)) for name in ("cached_tokens", "cache_write_tokens")
    )
    return Usage(max(count(prompt) - read - written, 0), count(output), read, written)


def count(value: object) -> int:
    return max(as_int(value) or 0, 0)
