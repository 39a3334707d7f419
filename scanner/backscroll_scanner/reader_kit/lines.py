"""Splits a JSON Lines file into lines, and a damaged line into the records that it still holds."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.values import BadJson, parse

_NEWLINE = ord("\n")
_SCRAP_BYTES = 24
_BLANKS = re.compile("[ \t\r\n\0\xef\xbb\xbf]*")  # the last three are a BOM
_OPENING = re.compile(r'\{\s*"[^"]{1,40}"')
_MOST_TORN_RECORDS = 8  # each costs a parse of the rest of its line


def lines_of(stream: BinaryIO) -> Iterator[tuple[bytes | None, int]]:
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
        if finished or _is_whole(line):
            yield line, length
        if not finished:
            return


def split_records(line: bytes) -> tuple[list[slice], bool]:
    """Find the records of a line that does not parse, and say whether they are all of it.

    Two writers may share a line, and after a crash a whole record may follow a torn one.
    """
    text = line.decode("latin-1")  # so that positions count bytes
    decoder, found, torn = json.JSONDecoder(strict=False), [], 0
    at = _after_blanks(text, 0)
    while 0 <= at < len(text) and torn < _MOST_TORN_RECORDS:
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            value, end = None, at
        following = _after_blanks(text, end)
        if isinstance(value, dict) and text[following : following + 1] in ("", "{"):
            found.append(slice(at, end))
            at = following
        else:
            torn += 1
            at = _next_record(text, at)
    return found, not torn


def _after_blanks(text: str, at: int) -> int:
    return match.end() if (match := _BLANKS.match(text, at)) else at


def _next_record(text: str, torn_at: int) -> int:
    """It follows the NULs of a crash, or opens as the torn one did, but not as a part of it."""
    if (nul := text.find("\0", torn_at)) >= 0:
        return _after_blanks(text, nul)
    if not (opening := _OPENING.match(text, torn_at)):
        return -1
    match = re.compile(rf"(?<![:\[, ]){re.escape(opening[0])}").search(text, torn_at + 1)
    return match.start() if match else -1


def _is_whole(line: bytes) -> bool:
    """Editors drop a file's last newline. A record that is half written never parses."""
    if not line[-8:].rstrip().endswith(b"}"):
        return False
    try:
        return isinstance(parse(line), dict)
    except BadJson:
        return split_records(line)[1]
