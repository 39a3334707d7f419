"""Another machine's files in a folder here: a mount, or a synced copy."""

import errno
import io
import os
import shutil
import socket
import stat
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

from backscroll_scanner.sources import wsl
from backscroll_scanner.sources.files import (
    ACTIVE_SECONDS,
    FileInfo,
    Listing,
    Unreachable,
    describe,
)
from backscroll_scanner.sources.guard import HangGuard
from backscroll_scanner.sources.mount_table import network_mount
from backscroll_scanner.sources.regular import NotRegular, open_regular
from backscroll_scanner.sources.source import Source
from backscroll_scanner.sources.tree import cause_of
from backscroll_scanner.wsl_names import split_wsl_path

_PARALLEL_STATS = 16
_STILL_RUNNING_SECONDS = 1.0
_LONGEST_READ = 256 * 1024  # so that a slow link is not taken for a hung one
_NO_ANSWER = "it does not answer. If that lasts, mount it again."
_CONNECTION_LOST = {
    errno.EIO,
    errno.ENOTCONN,
    errno.ECONNABORTED,
    errno.ECONNRESET,
    errno.ETIMEDOUT,
    errno.ESTALE,
    errno.EHOSTDOWN,
    errno.EHOSTUNREACH,
    errno.ENETUNREACH,
    errno.ENXIO,
}
# Windows: no such network path, a network error, the name is gone, no such share, a timeout.
# Python turns two of them into `FileNotFoundError`, which would pass for a deletion.
_SHARE_LOST = {53, 59, 64, 67, 121}


class MountFiles:
    """Any call may block for ever, even past SIGKILL, so only a child process makes one."""

    def __init__(self, source: Source, on_hang: Callable[[str], None]) -> None:
        self._source = source
        self._on_hang = on_hang
        self._sign = _StuckSign(source.path)
        if self._sign.is_up():
            raise Unreachable(_NO_ANSWER)
        self._guard = HangGuard(self._give_up)
        self._pool = ThreadPoolExecutor(_PARALLEL_STATS)
        self._seen_past_cache: set[str] = set()

    @property
    def is_local(self) -> bool:
        return False

    def check(self) -> None:
        top = self._source.path
        with suppress(OSError), self.reaching():
            shutil.disk_usage(top)  # the one question that sshfs never answers from its cache
        try:
            with self.reaching():
                is_empty = not os.listdir(top)
        except OSError as error:
            raise Unreachable(f"its folder cannot be read: {cause_of(error)}.") from error
        self._require_mount()
        if is_empty:
            raise Unreachable("its folder is empty. If that is a mount point, mount it again.")

    def resolve(self, path: str) -> str:
        top, remote = self._source.path, self._source.remote_path
        if remote and f"{path}/".startswith(f"{top}/"):
            return remote.rstrip("/") + path.removeprefix(top) or "/"
        return path

    def list(self, folder: str) -> Listing:
        """sshfs may give what it saw 20 s ago, so an active file is first met past its cache."""
        with self.reaching():
            names = os.listdir(folder)
        paths = (f"{folder.rstrip('/')}/{name}" for name in names)
        children = [*map(self._cached, paths)]
        found = {info.path: info for info in children if isinstance(info, FileInfo)}
        since = time.time() - ACTIVE_SECONDS
        active = {path for path, info in found.items() if info.mtime > since and not info.is_folder}
        for info in self._pool.map(self._renewed, map(found.pop, active - self._seen_past_cache)):
            if info:
                found[info.path] = info
        self._seen_past_cache |= active
        return [*found.values(), *(each for each in children if isinstance(each, NotRegular))]

    def stat(self, path: str) -> FileInfo:
        with self.reaching():
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                with suppress(PermissionError), open_regular(path) as file:
                    status = _fresh_status(file)
        return describe(path, status)

    def open(self, path: str) -> BinaryIO:
        with self.reaching():
            stream = _MountedFile(open_regular(path), self)
            stream.renew_size()
        return cast(BinaryIO, stream)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Watch for a hang, and tell trouble with the mount from trouble with one file."""
        try:
            with self._guard:
                yield
        except OSError as error:
            if (
                error.errno not in _CONNECTION_LOST
                and getattr(error, "winerror", 0) not in _SHARE_LOST
            ):
                raise
            self._require_mount()
            raise Unreachable(
                f"its connection is lost ({cause_of(error)}). If that lasts, mount it again."
            ) from error

    def _give_up(self) -> None:
        self._sign.put_up()
        self._on_hang(_NO_ANSWER)

    def _cached(self, path: str) -> FileInfo | NotRegular | None:
        try:
            with self.reaching():
                return describe(path, os.stat(path))
        except NotRegular as other:
            return other
        except OSError as error:
            # A link may lead anywhere on this machine. It must not cost the rest of its folder.
            with self.reaching():
                if isinstance(error, FileNotFoundError) or os.path.islink(path):
                    return None
            raise

    def _renewed(self, info: FileInfo) -> FileInfo | None:
        try:
            return self.stat(info.path)
        except FileNotFoundError:
            return None
        except OSError:  # reported when it is read
            return info

    def _require_mount(self) -> None:
        path, wanted = self._source.path, self._source.mount
        if not wanted:
            return
        if not (mount := network_mount(path)):
            raise Unreachable(f"it is not mounted. Mount {wanted} there again.")
        if not mount.is_named(wanted):
            raise Unreachable(
                f"it now holds {mount.name}, not {wanted}. "
                "Mount that again, or add the folder again as a source."
            )


class WslFiles(MountFiles):
    """A distro's files. Touching them would boot it, so each look is preceded by a recent check."""

    def __init__(self, source: Source, distro: str, on_hang: Callable[[str], None]) -> None:
        self.distro = distro
        self._asking = threading.Lock()
        self._running_until = 0.0
        super().__init__(source, on_hang)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        with self._asking:
            if time.monotonic() >= self._running_until:
                wsl.require_running(self.distro)
                self._running_until = time.monotonic() + _STILL_RUNNING_SECONDS
        with super().reaching():
            yield


def mounted_files(source: Source, on_hang: Callable[[str], None]) -> MountFiles:
    inside = split_wsl_path(source.path)
    return WslFiles(source, inside[0], on_hang) if inside else MountFiles(source, on_hang)


class _StuckSign:
    """Keeps other processes off a mount for as long as this one is stuck on it.

    It is an abstract socket's name, which Linux frees when the process is really gone.
    """

    def __init__(self, path: str) -> None:
        mount = network_mount(path)
        self._name = mount and mount.device and f"\0backscroll-stuck-{mount.device}"

    def is_up(self) -> bool:
        if not self._name:
            return False
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as visitor:
            return visitor.connect_ex(self._name) == 0

    def put_up(self) -> None:
        if self._name:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sign:
                sign.bind(self._name)
                sign.detach()


class _MountedFile(io.RawIOBase):
    def __init__(self, file: io.FileIO, files: MountFiles) -> None:
        self._file = file
        self._files = files
        self._size = 0

    def renew_size(self) -> None:
        """Or reading would end at the size in the cache."""
        self._size = _fresh_status(self._file).st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._files.reaching():
            return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with self._files.reaching():
            size = self._file.readinto(memoryview(buffer)[:_LONGEST_READ])
        # A dying sshfs answers the reads that were under way with the end of the file.
        if not size and len(buffer) and self._file.tell() < self._size:
            self._files.check()
            raise OSError(errno.EAGAIN, "it ended early while it was read", self._file.name)
        return size

    def close(self) -> None:
        super().close()
        with suppress(OSError, Unreachable), self._files.reaching():  # nothing was written
            self._file.close()


def _fresh_status(file: io.FileIO) -> os.stat_result:
    """Opening renews sshfs's cache of a file's size, and reading makes the kernel drop its own."""
    # The end, since reading the start would set off read-ahead across the network.
    file.seek(max(0, os.fstat(file.fileno()).st_size - 1))
    file.read(1)
    file.seek(0)
    return os.fstat(file.fileno())
