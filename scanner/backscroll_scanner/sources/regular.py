"""Opens files that others own: never a pipe, socket or device, which could block for ever."""

import errno
import io
import os
import stat
import sys

from backscroll_scanner import limits

_KINDS = {stat.S_IFIFO: "pipe", stat.S_IFSOCK: "socket"}


class NotRegular(OSError):
    """Something that is neither a file nor a folder stands where a file was expected."""

    def __init__(self, path: str | os.PathLike[str], mode: int) -> None:
        kind = _KINDS.get(stat.S_IFMT(mode), "device")
        super().__init__(errno.EINVAL, f"a {kind}, not a regular file", os.fspath(path))

    def __str__(self) -> str:
        return f"{self.filename} is {self.strerror}"


def require_regular(path: str | os.PathLike[str], mode: int) -> None:
    """A folder passes too: opening one fails by itself."""
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise NotRegular(path, mode)


def open_regular(path: str | os.PathLike[str]) -> io.FileIO:
    """Open for unbuffered reading. Its owner can still rename or delete it, on Windows too."""
    require_regular(path, os.stat(path).st_mode)  # merely opening a device can act on it
    file = io.FileIO(path, opener=_open)
    try:
        require_regular(path, os.fstat(file.fileno()).st_mode)  # it may have been swapped since
    except OSError:
        file.close()
        raise
    return file


def read_regular(path: str | os.PathLike[str], limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """Give a whole file. One of more than `limit` bytes is an `OSError` too."""
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"larger than the limit of {limit:,} bytes", os.fspath(path))
        return file.readall()


if sys.platform == "win32":
    import _winapi
    import msvcrt

    _SHARE_READ_WRITE_DELETE = 7

    def _open(path: str, flags: int) -> int:
        access, sharing = _winapi.GENERIC_READ, _SHARE_READ_WRITE_DELETE
        handle = _winapi.CreateFile(
            os.fspath(path), access, sharing, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        return msvcrt.open_osfhandle(handle, flags)

else:

    def _open(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)
