"""Old versions title a thread by a `summary` in any file of its project, which names a record.

The survey looks again whenever a file changes, so it looks only where those versions can have
written: far into their own files, and at both ends of the others.
"""

import re
from collections.abc import Mapping
from hashlib import blake2b

from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.recorder import title_from
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import as_text, embedded
from backscroll_scanner.sources.files import FileInfo

_END_BYTES = 16 << 10
_OLD_FILE_BYTES = 16 * limits.MIB
_OLD_VERSION = re.compile(rb'"version": ?"(?:[01]|2\.0)\.')
_SUMMARY = re.compile(rb'"type": ?"summary"')
_UUID = re.compile(rb'"uuid": ?"([^"]{1,64})"')


class Clues(Struct, frozen=True, array_like=True):
    summaries: dict[int, str]  # by the digest of the record that each names
    records: list[int]  # digests, in the order of the file


def clues_in(root: Root, file: FileInfo) -> Clues:
    with root.open(file.path) as stream:
        text = stream.read(_END_BYTES)
        if _OLD_VERSION.search(text) or _SUMMARY.search(text):
            text += stream.read(_OLD_FILE_BYTES)
        if file.size - _END_BYTES > len(text):
            stream.seek(file.size - _END_BYTES)
            text += b"\n"
        text += stream.read(_END_BYTES)
    lines = text.split(b"\n") if _SUMMARY.search(text) else []
    summaries = {
        _digest(as_text(record.get("leafUuid")).encode()): title_from(summary)
        for record in map(embedded, filter(_SUMMARY.search, lines))
        if (summary := as_text(record.get("summary")))
    }
    return Clues(summaries, [_digest(uuid) for uuid in _UUID.findall(text)])


def summary_of(clues: Clues | None, summaries: Mapping[int, str]) -> str:
    """Give the summary that reaches furthest into a thread."""
    if clues is None or not summaries:
        return ""
    return next((summaries[key] for key in reversed(clues.records) if key in summaries), "")


def _digest(uuid: bytes) -> int:
    return int.from_bytes(blake2b(uuid, digest_size=6).digest())
