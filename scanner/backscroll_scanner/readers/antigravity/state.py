"""What must be remembered of a log to go on reading it."""

from msgspec import Struct, field

from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.tail import Tail


class Waiting(Struct, array_like=True):
    """A call without a result yet."""

    index: int  # of the step that should hold its result
    name: str
    path: str  # of the file that it edits, if any


class State(Struct):
    tail: Tail = field(default_factory=Tail)
    basis: tuple[str, str | None] | None = None  # the file's name, and the recorded folder
    is_partial: bool = False  # `tail` is ahead of the events, since some steps are held back
    seen: set[int] = set()  # a digest of each step
    last_index: int = -1
    last_reply: tuple[int, float] = (-1, 0.0)  # its index and time
    prompts: list[tuple[int, int]] = []  # the index and position of each live one
    waiting: list[Waiting] = []
    tasks: dict[str, int] = {}  # the positions of commands that went on in the background
    retries: Retries = field(default_factory=Retries)
    last_generation: int = -1
