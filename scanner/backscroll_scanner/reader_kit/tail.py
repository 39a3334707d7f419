"""Follows a JSON Lines file, reading only what is new."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO

from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.values import BadJson, Json, WrongType, parse
from backscroll_scanner.sources.files import FileInfo

_WITNESS_BYTES = 1024
_REREAD_BYTES = 16 * limits.MIB
_REPORT_BYTES = 64 * 1024
_SCRAP_BYTES = 24
_NEWLINE = ord("\n")
_BLANK = b" \t\r\n\0\xef\xbb\xbf"
_TOO_LONG = f"longer than the limit of {limits.LINE_BYTES // limits.MIB} MiB"


class Witness(Struct, frozen=True, array_like=True):
    """A digest of bytes already read, which tells an append from a rewrite."""

    offset: int
    length: int
    digest: int

    @classmethod
    def of(cls, data: bytes, offset: int) -> "Witness":
        return cls(offset, len(data), zlib.crc32(data))

    def holds(self, stream: BinaryIO) -> bool:
        stream.seek(self.offset)
        return zlib.crc32(stream.read(self.length)) == self.digest


class Tail(Struct, array_like=True):
    """How far a file has been read. Keep it in the reader's state."""

    offset: int = 0
    lines: int = 0
    head: Witness | None = None
    last: Witness | None = None
    size: int = -1
    mtime: float = 0.0


def follow(
    root: Root,
    file: FileInfo,
    tail: Tail,
    out: Recorder,
    handle: Callable[[Json], None],
    *,
    stop: int | None = None,
) -> None:
    """Hand each new record to `handle`, with `out.place` set, up to the byte offset `stop`.

    A line that is no JSON object, or on which `handle` trips, is counted as skipped.
    """
    tag = file_tag(file.path)
    with root.open(file.path) as stream:
        _check_unchanged(stream, file, tail)
        tail.size, tail.mtime = file.size, file.mtime
        stream.seek(tail.offset)
        latest, latest_offset, unreported = b"", 0, 0
        try:
            for line, length in _lines(stream):
                offset = tail.offset
                if stop is not None and offset + length > stop:
                    break
                if line is None:
                    out.skip(file.path, _TOO_LONG, tail.lines + 1)
                    tail.lines += 1
                else:
                    # Without the line's end, which may be written later.
                    size = length - 1 if line[-2:] == b"}\n" else len(line.rstrip())
                    out.place = Place(tag, offset, size)
                    if cause := _take(line, handle):
                        out.skip(file.path, cause, tail.lines + 1)
                    tail.lines += line[-1] == _NEWLINE
                    if size:  # blank lines look alike, so they witness nothing
                        latest, latest_offset = line, offset
                        tail.head = tail.head or Witness.of(line[:_WITNESS_BYTES], offset)
                tail.offset += length
                unreported += length
                if unreported >= _REPORT_BYTES:
                    _report(tail, latest, latest_offset, unreported, out)
                    line, latest, unreported = None, b"", 0  # a line may be huge
        except Unreadable as error:
            if not tail.offset:
                raise
            out.warn(file.path, str(error))
    out.place = None
    _report(tail, latest, latest_offset, unreported, out)


def records(root: Root, path: str) -> Iterator[Json]:
    """Yield the readable records of a side file, or of a file's head. Call it inside a memo."""
    with root.open(path) as stream:
        for line, _ in _lines(stream):
            with suppress(BadJson):
                if line and isinstance(record := parse(line), dict):
                    yield record


def _check_unchanged(stream: BinaryIO, file: FileInfo, tail: Tail) -> None:
    # Written to, yet no longer: edited in place. A large file is trusted to its witnesses.
    edited = file.size == tail.size and file.mtime != tail.mtime and file.size < _REREAD_BYTES
    witnesses = (witness for witness in (tail.head, tail.last) if witness)
    if edited or not all(witness.holds(stream) for witness in witnesses):
        raise Rewritten


def _lines(stream: BinaryIO) -> Iterator[tuple[bytes | None, int]]:
    """Yield each finished line and its length; the line is None if it is past the limit."""
    scraps = 0
    while line := stream.readline(limits.MIB):
        if line[-1] == _NEWLINE:
            scraps = scraps + 1 if len(line) < _SCRAP_BYTES else 0
            if scraps > limits.SCRAPS_IN_A_ROW:
                raise Unreadable(
                    f"more than the limit of {scraps - 1:,} nearly empty lines in a row"
                )
            yield line, len(line)
            continue
        start = stream.tell() - len(line)
        length = len(line)
        while not line.endswith(b"\n") and (line := stream.readline(limits.MIB)):
            length += len(line)
        if length > limits.LINE_BYTES:
            if line:
                yield None, length
            continue
        # Measured first and then read in one piece, a long line is in memory only once.
        stream.seek(start)
        finished = bool(line)
        line = stream.read(length)
        if finished or _is_whole_record(line):
            yield line, length
        if not finished:
            return


def _is_whole_record(line: bytes) -> bool:
    """Editors drop a file's last newline. A record that is half written never parses."""
    try:
        return line[-8:].rstrip().endswith(b"}") and isinstance(parse(line), dict)
    except BadJson:
        return False


def _take(line: bytes, handle: Callable[[Json], None]) -> str | None:
    """Return why the line could not be read, if so."""
    try:
        record = parse(line)
    except BadJson as error:
        if not line.strip(_BLANK):
            return None
        # After a crash, a torn record and NULs can precede the next whole one.
        _, nul, rest = line.rstrip(_BLANK).rpartition(b"\0")
        if nul:
            _take(rest, handle)
        return str(error)
    if not isinstance(record, dict):
        return "not a JSON object"
    try:
        handle(record)
    except WrongType as error:
        return str(error)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        return f"a field of an unexpected type ({type(error).__name__}: {error})"
    return None


def _report(tail: Tail, latest: bytes, offset: int, size: int, out: Recorder) -> None:
    if ending := latest[-_WITNESS_BYTES:]:
        tail.last = Witness.of(ending, offset + len(latest) - len(ending))
    out.advance(size)
