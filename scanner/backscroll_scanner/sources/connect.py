"""Chooses how a source's files are reached. Call it in a worker: it may block."""

from collections.abc import Callable

from backscroll_scanner.sources.files import Files, LocalFiles
from backscroll_scanner.sources.kept import KeptFiles
from backscroll_scanner.sources.mount import MountFiles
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
        return MountFiles(source, on_hang)
    return LocalFiles()
