"""Reads a zstd file as if it were plain."""

import io
from typing import Any, BinaryIO

import zstandard

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.errors import Unreadable

_HEADER_BYTES = 18
_SMALLEST_LIMIT = 2 * limits.LINE_BYTES


class Unpacked(io.RawIOBase):
    """Offsets count unpacked bytes. Seeking back unpacks from the start again."""

    def __init__(self, packed: BinaryIO, path: str) -> None:
        self._packed, self._path = packed, path
        size = packed.seek(0, io.SEEK_END)
        self._limit = min(limits.UNPACKED_BYTES, max(_SMALLEST_LIMIT, size * limits.UNPACKED_RATIO))
        self._rewind()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence != io.SEEK_SET:
            raise io.UnsupportedOperation("only absolute offsets are known")
        if offset < self._position:
            self._rewind()
        while self._position < offset and self.read(min(limits.MIB, offset - self._position)):
            pass
        return self._position

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto(buffer)
        except zstandard.ZstdError as error:
            raise Unreadable(f"damaged zstd data: {error}", self._path) from None
        self._position += size
        if not size and self._position < self._promised_size():
            raise Unreadable("its zstd data is cut short", self._path)
        if self._position > self._limit:
            cause = f"it unpacks to more than the limit of {self._limit // limits.MIB:,} MiB"
            raise Unreadable(cause, self._path)
        return size

    def close(self) -> None:
        self._packed.close()
        super().close()

    def _promised_size(self) -> int:
        """The unpacker ends quietly within a frame, but most headers say how much is to come."""
        resume = self._packed.tell()
        self._packed.seek(0)
        header = self._packed.read(_HEADER_BYTES)
        self._packed.seek(resume)
        try:
            return zstandard.frame_content_size(header)
        except zstandard.ZstdError:
            return 0

    def _rewind(self) -> None:
        self._packed.seek(0)
        self._position = 0
        unpacker = zstandard.ZstdDecompressor(max_window_size=limits.UNPACKED_WINDOW_BYTES)
        self._stream = unpacker.stream_reader(self._packed, read_across_frames=True, closefd=False)
