"""Versioned JSON files of what the user made. One that cannot be read is never written over."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from backscroll.errors import UserError
from backscroll.storage import atomic
from backscroll_scanner.sources.tree import cause_of

T = TypeVar("T")


class _Versioned(Struct):
    version: int


def read(path: Path, kind: type[T], newest_version: int) -> T | None:
    """Give None if there is no such file."""
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Versioned).version > newest_version:
            raise atomic.from_newer_release(path)
        return msgspec.json.decode(data, type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {cause_of(error)}.") from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(
            f"{path} is damaged ({error}), and is left untouched. Mend it or move it away."
        ) from error


def write(path: Path, document: Struct) -> None:
    with atomic.replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n")


def stamp_of(path: Path) -> tuple[int, ...]:
    """Give something that changes when a file does."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns
