"""Follows a JSON Lines file, reading only what is new."""

import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO

from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.errors import Rewritten, Unreadable
from backscroll_scanner.reader_kit.lines import lines_of, split_records
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.root import Root, file_tag
from backscroll_scanner.reader_kit.values import BadJson, Json, WrongType, as_dicts, embedded, parse
from backscroll_scanner.sources.files import FileInfo

_SAMPLE_BYTES = 1024
_REPORT_BYTES = 64 * 1024
_NEWLINE = ord("\n")


class Checksum(Struct, frozen=True, array_like=True):
    """Of a range of bytes already read. It tells an append from a rewrite."""

    offset: int
    length: int
    crc: int

    @classmethod
    def of(cls, data: bytes, offset: int) -> "Checksum":
        return cls(offset, len(data), zlib.crc32(data))

    def holds(self, stream: BinaryIO) -> bool:
        return _crc_of(stream, self.offset, self.length) == self.crc


class Tail(Struct, array_like=True):
    """How far a file has been read. Keep it in the reader's state."""

    offset: int = 0
    lines: int = 0
    crc: int = 0  # of all before `offset`
    head: Checksum | None = None
    last: Checksum | None = None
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
        _check_unchanged(stream, file, tail, out)
        tail.size, tail.mtime = file.size, file.mtime
        stream.seek(tail.offset)
        latest, latest_offset, unreported = b"", 0, 0
        try:
            for line, length in lines_of(stream):
                offset = tail.offset
                if stop is not None and offset + length > stop:
                    break
                if line is None:
                    out.skip(file.path, limits.LINE_TOO_LONG, tail.lines + 1)
                    tail.lines += 1
                    tail.crc = _crc_of(stream, offset, length, tail.crc)
                else:
                    # Without the line's end, which may be written later.
                    size = length - 1 if line[-2:] == b"}\n" else len(line.rstrip())
                    if cause := _take(line, out, Place(tag, offset, size), handle):
                        out.skip(file.path, cause, tail.lines + 1)
                    tail.lines += line[-1] == _NEWLINE
                    tail.crc = zlib.crc32(line, tail.crc)
                    if size:  # blank lines look alike, so they prove nothing
                        latest, latest_offset = line, offset
                        if tail.head is None:
                            tail.head = Checksum.of(line[:_SAMPLE_BYTES], offset)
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
        for line, _ in lines_of(stream):
            yield from _records_in(line or b"")


def _records_in(line: bytes) -> list[Json]:
    try:
        return as_dicts([parse(line)])
    except BadJson:
        parts = [line[part] for part in split_records(line)[0]]
        return [record for part in parts if (record := embedded(part))]


def _check_unchanged(stream: BinaryIO, file: FileInfo, tail: Tail, out: Recorder) -> None:
    """An append must not cost a whole large file, so of that only the ends are checked for now."""
    was_edited = file.size == tail.size and file.mtime != tail.mtime
    if was_edited or out.checks_whole(tail.offset):
        checksums = [Checksum(0, tail.offset, tail.crc)]
    else:
        checksums = [checksum for checksum in (tail.head, tail.last) if checksum]
    if not all(checksum.holds(stream) for checksum in checksums):
        raise Rewritten


def _crc_of(stream: BinaryIO, offset: int, length: int, crc: int = 0) -> int:
    stream.seek(offset)
    while length and (block := stream.read(min(length, limits.MIB))):
        crc, length = zlib.crc32(block, crc), length - len(block)
    return crc


def _take(line: bytes, out: Recorder, place: Place, handle: Callable[[Json], None]) -> str | None:
    """Return why the line, or a part of it, could not be read, if so."""
    try:
        record = parse(line)
    except BadJson as error:
        parts, is_sound = split_records(line)
        if parts and line[parts[0]] == line:
            return str(error)
        causes = [
            _take(
                line[part],
                out,
                Place(place.file, place.offset + part.start, part.stop - part.start),
                handle,
            )
            for part in parts
        ]
        return next(filter(None, causes), None) if is_sound else str(error)
    if not isinstance(record, dict):
        return "not a JSON object"
    out.place = place
    try:
        handle(record)
    except WrongType as error:
        return str(error)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        return f"a field of an unexpected type ({type(error).__name__}: {error})"
    return None


def _report(tail: Tail, latest: bytes, offset: int, size: int, out: Recorder) -> None:
    if ending := latest[-_SAMPLE_BYTES:]:
        tail.last = Checksum.of(ending, offset + len(latest) - len(ending))
    out.advance(size)
