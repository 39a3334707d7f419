"""A host's files by SFTP, with nothing mounted here or installed there. It only ever reads."""

import io
import stat
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import Any, BinaryIO, cast

from paramiko import Message, SFTPAttributes, sftp

from backscroll_scanner.sources.files import FileInfo, Listing, Unreachable
from backscroll_scanner.sources.regular import NotRegular, require_regular
from backscroll_scanner.sources.sftp_session import Reply, SftpSession
from backscroll_scanner.sources.tree import cause_of

_BLOCK = 32 * 1024  # what every server gives in one reply
_MOST_AHEAD = 64  # requests under way for one file or folder


class SftpFiles:
    def __init__(self, host: str, top: str, on_hang: Callable[[str], None]) -> None:
        self._top = top
        self._seen_regular: set[str] = set()
        self._session = SftpSession(host, on_hang)

    @property
    def is_local(self) -> bool:
        return False

    def check(self) -> None:
        try:
            with closing(self._read_folder(self._top)) as entries:
                is_empty = all(name in (".", "..") for name, _ in entries)
        except OSError as error:
            raise Unreachable(f"its folder cannot be read: {cause_of(error)}.") from error
        if is_empty:
            raise Unreachable("its folder is empty.")

    def resolve(self, path: str) -> str:
        try:
            names = self._session.ask(sftp.CMD_REALPATH, _encode(path)).result()
        except OSError:
            return path
        return next(_entries(names))[0]

    def list(self, folder: str) -> Listing:
        found, links = [], []
        for name, attributes in self._read_folder(folder):
            path = f"{folder.rstrip('/')}/{name}"
            if stat.S_ISLNK(attributes.st_mode or 0):
                links.append((path, self._session.ask(sftp.CMD_STAT, _encode(path))))
            elif name not in (".", "..") and "/" not in name:
                found.append((path, attributes))
        for path, reply in links:
            with suppress(OSError):  # a dangling link
                found.append((path, _attributes(reply.result())))
        listing: list[FileInfo | NotRegular] = []
        for path, attributes in found:
            try:
                listing.append(self._describe(path, attributes))
            except NotRegular as other:
                listing.append(other)
        return listing

    def stat(self, path: str) -> FileInfo:
        reply = self._session.ask(sftp.CMD_STAT, _encode(path))
        return self._describe(path, _attributes(reply.result()))

    def open(self, path: str) -> BinaryIO:
        if path not in self._seen_regular:
            self.stat(path)  # opening a pipe would block the server, and so the whole session
        ask = self._session.ask
        opening = ask(sftp.CMD_OPEN, _encode(path), sftp.SFTP_FLAG_READ, SFTPAttributes())
        size = self.stat(path).size  # in the same round trip
        return cast(BinaryIO, _RemoteFile(self._session, opening.result().get_binary(), size))

    def close(self) -> None:
        self._session.close()

    def _describe(self, path: str, attributes: SFTPAttributes) -> FileInfo:
        mode, mtime = attributes.st_mode or stat.S_IFREG, float(attributes.st_mtime or 0)
        self._seen_regular.discard(path)
        require_regular(path, mode)
        if stat.S_ISDIR(mode):
            return FileInfo(path, mtime=mtime, is_folder=True)
        self._seen_regular.add(path)
        return FileInfo(path, attributes.st_size or 0, mtime)

    def _read_folder(self, folder: str) -> Generator[tuple[str, SFTPAttributes]]:
        ask = self._session.ask
        handle = ask(sftp.CMD_OPENDIR, _encode(folder)).result().get_binary()
        ahead = 2  # the names of a small folder, and its end
        try:
            with suppress(EOFError):
                while True:
                    for reply in [ask(sftp.CMD_READDIR, handle) for _ in range(ahead)]:
                        yield from _entries(reply.result())
                    ahead = min(4 * ahead, _MOST_AHEAD)
        finally:
            ask(sftp.CMD_CLOSE, handle)


class _RemoteFile(io.RawIOBase):
    """Reads as far as the file went when opened, and further ahead the longer it reads on."""

    def __init__(self, session: SftpSession, handle: bytes, size: int) -> None:
        self._session = session
        self._handle = handle
        self._size = size
        self._position = 0
        self._block = memoryview(b"")  # the bytes at the position
        self._asked: deque[tuple[int, Reply]] = deque()
        self._ahead = 1

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position != self._position:
            self._position, self._block, self._ahead = position, memoryview(b""), 1
        return position

    def readinto(self, buffer: Any) -> int:
        if not self._block and self._position < self._size:
            self._block = memoryview(self._next_block())
        count = min(len(buffer), len(self._block))
        buffer[:count], self._block = self._block[:count], self._block[count:]
        self._position += count
        return count

    def close(self) -> None:
        if not self.closed:
            self._session.ask(sftp.CMD_CLOSE, self._handle)
        super().close()

    def _next_block(self) -> bytes:
        if self._asked and self._asked[0][0] != self._position:
            self._asked.clear()
        start = self._asked[-1][0] + _BLOCK if self._asked else self._position
        for offset in range(start, min(self._size, self._position + self._ahead * _BLOCK), _BLOCK):
            reply = self._session.ask(sftp.CMD_READ, self._handle, sftp.int64(offset), _BLOCK)
            self._asked.append((offset, reply))
        self._ahead = min(4 * self._ahead, _MOST_AHEAD)
        try:
            return self._asked.popleft()[1].result().get_binary()
        except EOFError:  # it has shrunk
            return b""


def _entries(names: Message) -> Iterator[tuple[str, SFTPAttributes]]:
    for _ in range(names.get_int()):
        name = names.get_binary().decode(errors="surrogateescape")
        names.get_binary()  # the same as a line of `ls -l`
        yield name, _attributes(names)


def _attributes(message: Message) -> SFTPAttributes:
    return cast(SFTPAttributes, cast(Any, SFTPAttributes)._from_msg(message))


def _encode(path: str) -> bytes:
    return path.encode(errors="surrogateescape")
