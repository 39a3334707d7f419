"""Works out what a source that the user names really is, in a child process, as that may hang."""

import os
import posixpath
import stat
import sys
import threading
from contextlib import closing, suppress
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from backscroll_scanner.children import python_command
from backscroll_scanner.process_tree import ProcessTree
from backscroll_scanner.sources.files import Unreachable, slashed
from backscroll_scanner.sources.mount import mounted_files
from backscroll_scanner.sources.mount_table import network_mount
from backscroll_scanner.sources.source import Access, Source
from backscroll_scanner.sources.tree import cause_of


def inspect(draft: Source) -> Source:
    """Give the source with its real path, its access and its host, or raise `Unreachable`."""
    child = ProcessTree(python_command(__name__))
    assert child.stdin
    assert child.stdout
    try:
        with child.stdout:
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(msgspec.json.encode(draft))
            line = child.stdout.readline() or b'"the process that looked at it ended"'
    finally:
        child.kill()
        threading.Thread(target=child.wait, daemon=True).start()
    answer: Source | str = msgspec.json.decode(line, type=Source | str)
    if isinstance(answer, str):
        raise Unreachable(answer)
    return answer


def main() -> None:
    draft = msgspec.json.decode(sys.stdin.buffer.read(), type=Source)
    try:
        if draft.host and draft.access is Access.SFTP:
            _answer(replace(draft, path=_folder_on(draft.host, draft.path)))
        _answer(_inspect_folder(draft))
    except Unreachable as error:
        _answer(str(error))
    except OSError as error:
        _answer(f"{cause_of(error)}.")
    except UnicodeError:
        _answer("its real name is not valid UTF-8.")


def _inspect_folder(draft: Source) -> Source:
    with mounted_files(draft, _answer).reaching():
        path = slashed(os.path.realpath(draft.path))
        if not stat.S_ISDIR(os.stat(path).st_mode):
            raise Unreachable("it is not a folder.")
    mount = network_mount(path)
    mounted = mount.name if mount else None
    table_host, table_path = (mount and mount.address_of(path)) or (None, path)
    if not (host := draft.host or table_host):
        if draft.remote_path:
            raise Unreachable("a remote path needs a host.")
        return Source(path, Access.MOUNT if mount else Access.LOCAL, mount=mounted)
    remote_path = draft.remote_path or table_path
    if remote_path != path and not remote_path.startswith("/"):
        remote_path = _ask_where(host, remote_path)
    return Source(path, Access.MOUNT, host, posixpath.normpath(remote_path), mounted)


def _ask_where(host: str, path: str) -> str:
    """Keys and resume commands need the whole path, and only the host knows its home."""
    try:
        return _folder_on(host, path)
    except Unreachable as error:
        raise Unreachable(f"{error} Or give the folder's full remote path.") from error


def _folder_on(host: str, path: str) -> str:
    from backscroll_scanner.sources.sftp import SftpFiles

    if path == "~" or path.startswith("~/"):
        path = f".{path[1:]}"
    with closing(SftpFiles(host, path, _answer)) as files:
        try:
            if files.stat(path := files.resolve(path or ".")).is_folder:
                return path
        except OSError as error:
            raise Unreachable(f"{host} says of {path}: {cause_of(error)}.") from error
    raise Unreachable("it is not a folder.")


def _answer(answer: Source | str) -> NoReturn:
    os.write(sys.stdout.fileno(), msgspec.json.encode(answer) + b"\n")
    os._exit(0)  # the main thread may be stuck
