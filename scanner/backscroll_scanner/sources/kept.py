"""Backscroll's own copies of threads, served under the paths that the originals had."""

import errno
import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, cast

import msgspec
from msgspec import Meta, Struct

from backscroll_scanner.model import Origin
from backscroll_scanner.sources.files import FileInfo
from backscroll_scanner.sources.regular import read_regular
from backscroll_scanner.sources.source import Location

if TYPE_CHECKING:
    from zstandard import ZstdDecompressor

FORMAT = 2
MANIFEST = "copy.json"
PIECE_BYTES = 4 << 20
PIECE_SUFFIX = ".zst"


class KeptFile(Struct, frozen=True):
    path: str  # on its own machine
    size: int
    mtime: float
    pieces: tuple[str, ...]  # digests of each `PIECE_BYTES` of it

    @property
    def info(self) -> FileInfo:
        return FileInfo(self.path, self.size, self.mtime)


class Copy(Struct, frozen=True, kw_only=True):
    """One thread's manifest, which lies in a folder with the pieces that it names."""

    version: int
    key: str
    title: str
    events: int
    updated_at: float
    origin: Origin
    name: str  # these three are the thread's entry
    files: Annotated[tuple[KeptFile, ...], Meta(min_length=1)]
    side: bytes
    packed_size: int
    # The first format lacks these two, and so reads as a copy without other versions.
    diverged: tuple[KeptFile, ...] = ()  # originals that lack part of `files`, as last seen
    earlier: tuple[KeptFile, ...] = ()  # every version that was replaced, the oldest first

    @property
    def versions(self) -> tuple[KeptFile, ...]:
        """All but `files`. The user names them by their place here, from 1."""
        return self.earlier + self.diverged


def digest_of(piece: bytes) -> str:
    return blake2b(piece, digest_size=16).hexdigest()


def piece_path(folder: Path, digest: str) -> Path:
    return folder / f"{digest}{PIECE_SUFFIX}"


def read_piece(folder: Path, digest: str) -> bytes:
    """Give exactly what was kept, or raise `OSError`."""
    import zstandard

    return unpacked(piece_path(folder, digest), digest, zstandard.ZstdDecompressor())


def unpacked(path: Path, digest: str, unpacker: "ZstdDecompressor") -> bytes:
    import zstandard

    try:
        piece = unpacker.stream_reader(read_regular(path, 2 * PIECE_BYTES)).read(PIECE_BYTES)
    except (zstandard.ZstdError, FileNotFoundError):
        piece = b""
    if digest_of(piece) != digest:
        raise OSError(errno.EIO, "its kept copy is damaged")
    return piece


class Pieces(io.RawIOBase):
    """Reads a kept file at any offset, for the cost of one piece."""

    def __init__(self, folder: Path, file: KeptFile) -> None:
        self._folder, self._file = folder, file
        self._position = 0
        self._loaded = (-1, b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        number, start = divmod(self._position, PIECE_BYTES)
        if number >= len(self._file.pieces):
            return 0
        if self._loaded[0] != number:
            self._loaded = number, read_piece(self._folder, self._file.pieces[number])
        data = self._loaded[1][start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class KeptFiles:
    """A file that several copies hold, as a fork's base is, reads as its latest version."""

    is_local = False

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._copies: Sequence[Copy] = ()
        self._files: dict[str, tuple[Path, KeptFile]] = {}
        self._loaded: int | None = None
        self._lock = threading.Lock()

    def locations(self) -> Iterator[Location]:
        self._load()
        for origin in dict.fromkeys(copy.origin for copy in self._copies):
            yield Location(origin, _served_path(origin, origin.path))

    def threads(self, origin: Origin) -> Iterator[tuple[str, tuple[FileInfo, ...], bytes]]:
        """Yield the name, files and side facts that a survey of each original once found."""
        for copy in self._copies:
            if copy.origin == origin:
                paths = (_served_path(origin, file.path) for file in copy.files)
                with suppress(FileNotFoundError):  # it was forgotten just now
                    yield copy.name, tuple(map(self.stat, paths)), copy.side

    def check(self) -> None:
        pass

    def resolve(self, path: str) -> str:
        return path

    def list(self, folder: str) -> list[FileInfo]:
        return []  # copies are found by their manifests

    def stat(self, path: str) -> FileInfo:
        """The folder of copies passes for a file that changes whenever any copy does."""
        if Path(path) == self._folder:
            return FileInfo(path, mtime=self._stamp() / 1e9)
        file = self._find(path)[1]
        return FileInfo(path, file.size, file.mtime)

    def open(self, path: str) -> BinaryIO:
        return cast(BinaryIO, Pieces(*self._find(path)))

    def _load(self) -> None:
        """Read the manifests, if any has changed."""
        with self._lock:
            if (stamp := self._stamp()) == self._loaded:
                return
            found = list(self._manifests())
            files = [
                (_served_path(copy.origin, file.path), (folder, file))
                for folder, copy in found
                for file in copy.files
            ]
            self._files = dict(sorted(files, key=lambda each: (each[1][1].mtime, each[1][1].size)))
            self._copies, self._loaded = [copy for _, copy in found], stamp

    def _manifests(self) -> Iterator[tuple[Path, Copy]]:
        """One that is damaged or too new is passed over here; the app tells the user of it."""
        for path in sorted(self._folder.glob(f"*/{MANIFEST}")):
            with suppress(OSError, ValueError, msgspec.DecodeError, RecursionError):
                copy = msgspec.json.decode(read_regular(path), type=Copy)
                if copy.version <= FORMAT:
                    yield path.parent, copy

    def _find(self, path: str) -> tuple[Path, KeptFile]:
        self._load()
        if found := self._files.get(path):
            return found
        raise FileNotFoundError(errno.ENOENT, "it is not in the kept copy", path)

    def _stamp(self) -> int:
        """Whoever changes a copy touches the folder of all copies."""
        try:
            return self._folder.stat().st_mtime_ns
        except OSError:
            return 0


def _served_path(origin: Origin, path: str) -> str:
    """Two hosts may have the same path."""
    return f"//{origin.host}{path}" if origin.host else path
