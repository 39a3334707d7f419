"""The text side of reading and editing a file."""

import difflib
import io
from itertools import islice

from backscroll.engine.tools.builtin import EditFile
from backscroll.engine.workspace import FILE_BYTES, OUTPUT_BYTES
from backscroll.errors import UserError
from backscroll.text import clip
from backscroll_scanner.limits import MIB

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


def part_of(data: bytes, start_line: int) -> str:
    """Give as many lines as an output holds, and say where the next part starts."""
    if b"\0" in data[:OUTPUT_BYTES]:
        raise UserError("This is a binary file.")
    lines = io.BytesIO(data).readlines()
    if start_line > max(len(lines), 1):
        raise UserError(f"There are only {len(lines):,} lines to read.")
    stop, room = start_line, OUTPUT_BYTES - len(b"".join(lines[start_line - 1 : start_line]))
    while stop < len(lines) and (room := room - len(lines[stop])) >= 0:
        stop += 1
    text = clip(b"".join(lines[start_line - 1 : stop]).decode(errors="replace"), OUTPUT_BYTES)
    if stop < len(lines):
        return f"{text}[… the file goes on at start_line {stop + 1} …]"
    if len(data) > FILE_BYTES:
        return f"{text}\n[… only a file's first {FILE_BYTES // MIB} MiB can be read …]"
    return text


def edited(data: bytes | None, edit: EditFile) -> bytes:
    """Bytes outside the change stay as they are, whatever their encoding."""
    if data is not None and len(data) > FILE_BYTES:
        raise UserError(f"A file larger than {FILE_BYTES // MIB} MiB cannot be edited.")
    old, new = edit.old_text.encode(), edit.new_text.encode()
    if not old:
        return new
    if data is None:
        raise UserError(f"There is no file {edit.path}.")
    if b"\r\n" in data and b"\r" not in old + new and (b"\n" not in old or old not in data):
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    if (count := data.count(old)) != 1:
        raise UserError(f"old_text must occur once in {edit.path}, but occurs {count} times.")
    return data.replace(old, new)


def hunks(before: bytes, after: bytes) -> str:
    """Give a unified diff without its two file lines."""
    old, new = (io.BytesIO(data).readlines() for data in (before, after))
    lines = islice(difflib.diff_bytes(difflib.unified_diff, old, new), 2, None)
    ended = (each if each.endswith(b"\n") else each + _NO_NEWLINE for each in lines)
    return b"".join(ended).decode(errors="replace")
