"""The file being read, for the few questions that its current record cannot answer."""

from contextlib import suppress

from backscroll_scanner import limits
from backscroll_scanner.model import Place
from backscroll_scanner.reader_kit.errors import Unreadable
from backscroll_scanner.reader_kit.root import Root
from backscroll_scanner.reader_kit.values import Json, embedded
from backscroll_scanner.readers.claude.clues import UUID
from backscroll_scanner.readers.claude.survey import Side

_OVERLAP = 80  # more than a match of UUID


class Rollout:
    def __init__(self, root: Root, path: str, side: Side) -> None:
        self.root = root
        self.side = side
        self._path = path
        self._offsets: dict[str, dict[bytes, int]] = {}

    def record_at(self, place: Place) -> Json:
        with self.root.open(self._path) as stream:
            stream.seek(place.offset)
            return embedded(stream.read(place.length))

    def has_before(self, uuid: str, place: Place) -> bool:
        return self._first_offsets(self._path).get(uuid.encode(), place.offset) < place.offset

    def sources_with(self, uuid: str) -> list[str]:
        """Give the threads that this one may be a copy of, and that hold such a record."""
        sources = self.side.source_files.items()
        return [name for name, path in sources if uuid.encode() in self._first_offsets(path)]

    def _first_offsets(self, path: str) -> dict[bytes, int]:
        if path not in self._offsets:
            offsets = self._offsets[path] = {}
            unreadable = suppress(FileNotFoundError, PermissionError, Unreadable)
            with unreadable, self.root.open(path) as stream:
                text, end = b"", 0
                while block := stream.read(limits.MIB):
                    text, end = text[-_OVERLAP:] + block, end + len(block)
                    for match in UUID.finditer(text):
                        offsets.setdefault(match[1], end - len(text) + match.start())
        return self._offsets[path]
