"""Whether a new version of a file still holds what a kept one does. Size is no evidence."""

import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO

from backscroll.keeping.pieces import PieceFolder
from backscroll_scanner import limits
from backscroll_scanner.reader_kit.values import BadJson, parse
from backscroll_scanner.sources import kept
from backscroll_scanner.sources.kept import PIECE_BYTES, KeptFile

_PACKED = ".zst"


def extends(pieces: PieceFolder, new: KeptFile, old: KeptFile) -> bool:
    """Say whether `new` begins with every byte of `old`, compressed or not."""
    if new.pieces == old.pieces or not old.pieces:
        return True
    if new.path.endswith(_PACKED) or old.path.endswith(_PACKED):
        longer, shorter = _opened(pieces, new), _opened(pieces, old)
        while block := shorter.read(PIECE_BYTES):
            if longer.read(len(block)) != block:
                return False
        return True
    last = len(old.pieces) - 1
    if new.size < old.size or new.pieces[:last] != old.pieces[:last]:
        return False
    start = pieces.read(new.pieces[last])[: old.size - last * PIECE_BYTES]
    return kept.digest_of(start) == old.pieces[last]


def succeeds(pieces: PieceFolder, new: KeptFile, old: KeptFile) -> bool:
    """Say whether `new` is a rewrite that lost nothing of the thread, as some agents make often.

    A log must have all its records, and a document all the prose in its lists, where messages
    are. Its other fields, such as a title or a time, may change.
    """
    if is_log(old):
        return not _counted(pieces, old) - _counted(pieces, new)
    if max(new.size, old.size) > limits.DOCUMENT_BYTES:
        return False
    now, before = (_opened(pieces, each).read(limits.DOCUMENT_BYTES) for each in (new, old))
    if old.path.endswith((".yaml", ".yml")):
        return b"\0" not in now and now.count(b"\n") >= before.count(b"\n")
    if not old.path.endswith(".json") or b"\0" in now or not _is_json(now):
        return False
    if not _is_json(before):  # it was copied while it was being written
        return True
    (items, prose), (items_before, prose_before) = _listed(parse(now)), _listed(parse(before))
    fresh = "\0".join(prose - prose_before)  # a reply that was still coming is longer now
    return items >= items_before and all(text in fresh for text in prose_before - prose)


def is_log(file: KeptFile) -> bool:
    return file.path.removesuffix(_PACKED).endswith(".jsonl")


def joined(pieces: PieceFolder, old: KeptFile, new: KeptFile) -> KeptFile:
    """Give a log that is `old`, and then each record of `new` that `old` lacks."""
    known = _counted(pieces, old)

    def lacking() -> Iterator[bytes]:
        for record in _records(pieces, new):
            if known[digest := kept.digest_of(record)]:
                known[digest] -= 1
            else:
                yield record + b"\n"

    def whole_lines() -> Iterator[bytes]:
        stream, last = _opened(pieces, old), b"\n"
        while block := stream.read(PIECE_BYTES):
            yield (last := block)
        yield b"" if last.endswith(b"\n") else b"\n"

    added = lacking()
    if (first := next(added, None)) is None:
        return old
    path = old.path.removesuffix(_PACKED)
    return pieces.add_file(path, new.mtime, chain(whole_lines(), [first], added))


def _counted(pieces: PieceFolder, log: KeptFile) -> Counter[str]:
    return Counter(map(kept.digest_of, _records(pieces, log)))


def _records(pieces: PieceFolder, log: KeptFile) -> Iterator[bytes]:
    """Yield the lines, without zeroed ranges and the halves of records that a crash leaves."""
    stream = _opened(pieces, log)
    while line := stream.readline(limits.LINE_BYTES):
        is_whole = line.endswith(b"\n") and b"\0" not in line
        for part in filter(bytes.strip, line.removesuffix(b"\n").split(b"\0")):
            if is_whole or (part.startswith(b"{") and _is_json(part)):
                yield part


def _is_json(data: bytes) -> bool:
    try:
        parse(data)
    except BadJson:
        return False
    return True


def _listed(document: object) -> tuple[int, set[str]]:
    """Count the objects in a document's lists, and gather the texts of several words in those."""
    items, prose = 0, set()
    pending = [(document, False)]
    while pending:
        value, is_listed = pending.pop()
        if isinstance(value, dict):
            pending += ((each, is_listed) for each in value.values())
        elif isinstance(value, list):
            items += sum(isinstance(each, dict) for each in value)
            pending += ((each, True) for each in value)
        elif is_listed and isinstance(value, str) and (" " in value or not value.isascii()):
            prose.add(value)
    return items, prose


def _opened(pieces: PieceFolder, file: KeptFile) -> IO[bytes]:
    """Open a file whose pieces stand alone. One that its agent compressed reads unpacked."""
    from backscroll_scanner.reader_kit.unpack import Unpacked

    stream = io.BufferedReader(kept.Pieces(pieces.folder, file))
    return io.BufferedReader(Unpacked(stream, file.path)) if file.path.endswith(_PACKED) else stream
