"""What a worker hands to the writer: all the costly work is already done."""

from msgspec import Struct

from backscroll_scanner.index.chunks import Chunk
from backscroll_scanner.model import Problem, Thread
from backscroll_scanner.reader_kit.delta import Edit


class Batch(Struct, frozen=True):
    restart: bool
    edits: list[Edit]
    chunks: list[Chunk]
    marks: bytes
    cursor: bytes
    thread: Thread | None
    problems: list[Problem]
    bytes_read: int
    final: bool
    unchecked: bool = False
