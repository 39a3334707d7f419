"""What a rollout tells about the other rollouts of its project: their titles, and their kinship.

The survey looks again whenever a file changes, so it reads only both ends of a file. Old versions
title a thread by a `summary` anywhere in any file, so theirs are read further.
"""

import re
import zlib
from collections.abc import Mapping
from hashlib import blake2b
from itertools import islice

from msgspec import Struct

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.recorder import title_from
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.tail import records
from backscroll_scanner.reader_kit.text import decoded
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, as_time, embedded, texts_of
from backscroll_scanner.readers.claude import messages
from backscroll_scanner.sources.files import FileInfo

UUID = re.compile(rb'"uuid": ?"([^"]{1,64})"')

_END_BYTES = 16 << 10
_OLD_FILE_BYTES = 16 * limits.MIB
_OPENING_RECORDS = 200
_OLD_VERSION = re.compile(rb'"version": ?"(?:[01]\.|2\.0\.|2\.1\.[1-4]?\d")')  # before 2.1.50
_SUMMARY = re.compile(rb'"type": ?"summary"')
# A record's own uuid, or the one that a summary names: one pass over a large file finds both.
_OWN_OR_LEAF = re.compile(rb'uid":(?:(?<="uuid":) ?"([^"]{1,64})"|(?<="leafUuid":))')
_TIME = re.compile(rb'"timestamp": ?"([^"]{1,40})"')
_SLUG = re.compile(rb'"slug": ?"([^"]{1,200})"')
_CONTINUED_IN = re.compile(rb'"continuedInSessionId": ?"([^"]{1,64})"')


class Handover(Struct, frozen=True, array_like=True):
    """A thread began with a plan that was accepted in another."""

    source: str  # that thread's id, if it is named
    plan: str  # a digest
    time: float


class Opening(Struct, frozen=True, array_like=True):
    """The first message, which a copy shares with its source."""

    uuid: str = ""
    session: str = ""
    in_background: bool = False
    handover: Handover | None = None


class Clues(Struct, frozen=True, array_like=True):
    summaries: dict[int, str]  # by the key of the record that each names
    records: list[int]  # keys, in the order of the file
    opening: Opening
    last_time: float
    slug: str  # names the plan's file, so a thread shares it with the one that its plan began
    continued_in: str


def clues_in(root: Root, file: FileInfo) -> Clues:
    with root.open(file.path) as stream:
        text = stream.read(_END_BYTES)
        if _OLD_VERSION.search(text) or _SUMMARY.search(text):
            stream.seek(0)  # joining would copy it all
            text = stream.read(_END_BYTES + _OLD_FILE_BYTES)
        if file.size - _END_BYTES > len(text):
            stream.seek(file.size - _END_BYTES)
            text += b"\n"
        text += stream.read(_END_BYTES)
    keys, summaries, line_end = [], {}, 0
    for match in _OWN_OR_LEAF.finditer(text):
        if uuid := match[1]:
            keys.append(_key(uuid))
        elif match.start() >= line_end:
            line, line_end = _line_around(text, match.start())
            record = embedded(line) if _SUMMARY.search(line) else {}
            if summary := as_text(record.get("summary")):
                summaries[_key(as_text(record.get("leafUuid")).encode())] = title_from(summary)
    end = text[-_END_BYTES:]
    return Clues(
        summaries,
        keys,
        opening_of(root, file),
        last_time=as_time(_last(_TIME, end)) or file.mtime,
        slug=_last(_SLUG, end),
        continued_in=_last(_CONTINUED_IN, end),
    )


def opening_of(root: Root, file: FileInfo) -> Opening:
    record = _first(root, file, "user", "assistant")
    session = as_text(record.get("sessionId"))
    handover = None
    text = texts_of(as_dict(record.get("message")).get("content"))
    if plan := messages.handed_over_plan(record, text):
        # Some versions stamp this record before they take their new id.
        source = plan.source or (session if f"{session}.jsonl" != file.name else "")
        handover = Handover(source, text_digest(plan.text), as_time(record.get("timestamp")) or 0)
    return Opening(
        as_text(record.get("uuid")), session, record.get("sessionKind") == "bg", handover
    )


def names_its_source(root: Root, file: FileInfo) -> bool:
    """Say whether a rollout is a fork whose own records tell what was copied, and from where."""
    reply = _first(root, file, "assistant")
    return "forkedFrom" in reply or is_copied_reply(reply)


def is_copied_reply(record: Json) -> bool:
    """`--fork-session` marks nothing, but a reply remembers the thread that asked for it."""
    asked_in = record.get("requestSessionId")
    if not isinstance(asked_in, str) or "forkedFrom" in record:
        return False
    return record.get("type") == "assistant" and asked_in != record.get("sessionId")


def summary_of(clues: Clues | None, summaries: Mapping[int, str]) -> str:
    """Give the summary that reaches furthest into a thread."""
    if clues is None or not summaries:
        return ""
    key = next(filter(summaries.__contains__, reversed(clues.records)), None)
    return "" if key is None else summaries[key]


def text_digest(text: str) -> str:
    return f"{digest(text.strip().encode()):x}"


def digest(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=6).digest())


def _key(uuid: bytes) -> int:
    """Two checksums tell a project's records apart, and cost a fraction of a digest."""
    return zlib.adler32(uuid) << 32 | zlib.crc32(uuid)


def _line_around(text: bytes, at: int) -> tuple[bytes, int]:
    """Give the line, and where it ends."""
    if (end := text.find(b"\n", at)) < 0:
        end = len(text)
    return text[text.rfind(b"\n", 0, at) + 1 : end], end


def _first(root: Root, file: FileInfo, *kinds: str) -> Json:
    """Injected messages do not count: 1.0 gives one of them the same uuid in many threads."""
    for record in islice(records(root, file.path), _OPENING_RECORDS):
        if record.get("type") in kinds and record.get("isMeta") is not True:
            return record
    return {}


def _last(pattern: re.Pattern[bytes], text: bytes) -> str:
    found = pattern.findall(text)
    return decoded(found[-1]) if found else ""
