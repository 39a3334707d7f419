"""The records of the engine's thread file, one to a line. docs/engine.md describes them."""

import time as clock
from operator import add
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct, field
from msgspec.structs import astuple

from backscroll_scanner.model import Action, Cause, FileChange, Origin, Status
from backscroll_scanner.reader_kit.values import Json, WrongType

FORMAT = 1
FOLDER = "threads"
SUFFIX = ".jsonl"

Finish = Literal["length", "interrupt_close", "checked_close", "fixed_close", "checkpoint"]


class NewerFormat(Exception):
    pass


class _Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    time: float = field(default_factory=clock.time)
    inherited: bool = False  # imported from the original thread


class Identity(_Record, frozen=True, tag="thread"):
    """The first record, and again whenever the branch or the folder has changed."""

    version: int
    id: str
    cwd: str
    host: str | None = None  # where its tools run
    branch: str | None = None
    commit: str | None = None
    title: str = ""
    parent_id: str | None = None
    parent_origin: Origin | None = None


class Prefix(_Record, frozen=True, tag="prefix"):
    text: str


class Declaration(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str
    parameters: Json
    server: str | None = None  # an integration's tool, which is deferred
    tool: str = ""  # its server's name for it


class Tools(_Record, frozen=True, tag="tools"):
    tools: tuple[Declaration, ...]


class Memory(_Record, frozen=True, tag="memory"):
    values: Json  # laid over those before


class TurnStart(_Record, frozen=True, tag="turn_start"):
    provider: str = ""
    model: str = ""


class User(_Record, frozen=True, tag="user"):
    text: str


class Note(_Record, frozen=True, tag="note"):
    """What the engine tells the model."""

    text: str


class Call(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    arguments: str  # as the model wrote them, so perhaps no JSON
    input: str = ""  # as the transcript shows them
    action: Action = Action.OTHER


class Part(Struct, frozen=True, omit_defaults=True):
    """Stands for a reply's next block of reasoning, its next call, or its text up to `end`."""

    kind: Literal["reasoning", "text", "call"]
    end: int = 0
    phase: str | None = None


class Reasoning(Struct, frozen=True, omit_defaults=True):
    """Blocks that go back unchanged, and only to the model that wrote them."""

    author: str
    blocks: tuple[Json, ...]
    text: str = ""
    layout: tuple[Part, ...] = ()
    bound_to: str = ""  # a digest of the request, where the provider ties the blocks to it


class Usage(Struct, frozen=True, omit_defaults=True):
    """Tokens by kind. No token is of two kinds."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


class Assistant(_Record, frozen=True, tag="assistant"):
    text: str = ""
    calls: tuple[Call, ...] = ()
    reasoning: Reasoning | None = None
    tokens: int = 0  # in all; older threads have no `usage`
    finish_reason: Finish | None = None
    usage: Usage | None = None


class Partial(_Record, frozen=True, tag="partial"):
    """Text still being streamed. It replaces what earlier ones held from `offset` on."""

    offset: int
    text: str


class CallStart(_Record, frozen=True, tag="call_start"):
    id: str


class Result(_Record, frozen=True, tag="result"):
    id: str
    name: str
    status: Status
    output: str
    exit_code: int | None = None
    changes: tuple[FileChange, ...] = ()
    found: tuple[str, ...] = ()  # deferred tools that are declared from here on
    declined: bool = False  # by the person, or by the rule after an interruption


Item = User | Note | Assistant | Result


class Compaction(_Record, frozen=True, tag="compaction"):
    summary: str
    kept: tuple[Item, ...]  # with the summary, this replaces the model's history

    @property
    def history(self) -> list[Item]:
        return [Note(self.summary), *self.kept]


class LoggedCall(Struct, frozen=True):
    name: str
    input: str = ""
    output: str = ""
    status: Status = Status.UNFINISHED
    action: Action = Action.OTHER
    exit_code: int | None = None


class TurnEnd(_Record, frozen=True, tag="turn_end"):
    """Without a cause the turn completed. With one, the other fields are its snapshot."""

    cause: Cause | None = None
    error: str = ""
    memory: Json | None = None
    tool_log: tuple[LoggedCall, ...] = ()
    files_changed: tuple[str, ...] = ()
    branch: str | None = None
    commit: str | None = None


Record = (
    Identity
    | Prefix
    | Tools
    | Memory
    | TurnStart
    | Item
    | Partial
    | CallStart
    | Compaction
    | TurnEnd
)

_KINDS: dict[Any, type[Record]] = {kind.__struct_config__.tag: kind for kind in get_args(Record)}


def record_from(line: Json) -> Record | None:
    """Give None for a kind that this release does not know."""
    name, version = line.get("type"), line.get("version")
    kind = _KINDS.get(name) if isinstance(name, str) else None
    if kind is Identity and isinstance(version, int) and version > FORMAT:
        raise NewerFormat
    try:
        return msgspec.convert(line, kind) if kind else None
    except msgspec.ValidationError as error:
        raise WrongType(str(error)) from None
