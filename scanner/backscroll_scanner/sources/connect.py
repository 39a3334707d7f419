"""Chooses how a source's files are reached. Call it in a worker: it may block."""

from collections.abc import Callable

from backscroll_scanner.sources import wsl
from backscroll_scanner.sources.files import Files, LocalFiles
from backscroll_scanner.sources.kept import KeptFiles
from backscroll_scanner.sources.mount import WslFiles, mounted_files
from backscroll_scanner.sources.mount_table import network_mount
from backscroll_scanner.sources.source import Access, Source


def connect(source: Source, on_hang: Callable[[str], None]) -> Files:
    """`on_hang` is given a reason, on another thread, if the source stops answering."""
    if source.access is Access.KEPT:
        return KeptFiles(source.path)
    if source.access is Access.SFTP:
        from backscroll_scanner.sources.sftp import SftpFiles

        return SftpFiles(source.host or "", source.path, on_hang)
    # A folder that was local when it was added may have been mounted over since.
    if source.access is Access.MOUNT or (
        source.access is Access.LOCAL and not source.own and network_mount(source.path)
    ):
        return mounted_files(source, on_hang)
    return LocalFiles()


def home_in(source: Source, files: Files) -> str:
    """Give the folder to look for agents in: the source's own, or a whole distro's home."""
    if isinstance(files, WslFiles) and source.remote_path == "/":
        return source.path + wsl.home_in(files.distro)
    return source.path.rstrip("/") or "/"
