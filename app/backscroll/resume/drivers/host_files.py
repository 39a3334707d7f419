"""Looks at a few files on a thread's host. Every function blocks, and may raise `NoAnswer`."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TypeVar

import msgspec

from backscroll.system.machine import Machine
from backscroll_scanner import limits
from backscroll_scanner.model import Command
from backscroll_scanner.sources.regular import read_regular

T = TypeVar("T")

_COMMENT_LINE = re.compile(r"^\s*//.*", re.MULTILINE)


def text_of(machine: Machine, path: str) -> str:
    """A file that is missing or cannot be read is empty."""
    if machine.host:
        script = f'test -f "$0" && head -c {limits.DOCUMENT_BYTES} <"$0"'
        return machine.run(Command(("sh", "-c", script, path))).stdout.removeprefix("\ufeff")
    with suppress(OSError):
        return read_regular(path).decode("utf-8-sig", errors="replace")
    return ""


def settings_in(machine: Machine, path: str, shape: type[T]) -> T:
    """Decode only the fields that `shape` names, and so never a key that lies beside them."""
    try:
        return msgspec.json.decode(_COMMENT_LINE.sub("", text_of(machine, path)), type=shape)
    except (ValueError, RecursionError):
        return shape()


def existing(machine: Machine, paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    if not machine.host:
        return [path for path in paths if os.path.lexists(path)]
    script = r'for path; do test -e "$path" && printf "%s\0" "$path"; done'
    found = machine.run(Command(("sh", "-c", script, "sh", *map(str, paths)))).stdout
    return [PurePosixPath(path) for path in found.split("\0")[:-1]]


def upwards(folder: str) -> list[PurePosixPath]:
    """Give a folder, and then each that holds it."""
    path = PurePosixPath(folder)
    return [path, *path.parents]


def up_to_repository(machine: Machine, folder: str) -> list[PurePosixPath]:
    """Give the same as far as the top of its git work tree; outside of one, nothing."""
    folders = upwards(folder)
    marks = existing(machine, (each / ".git" for each in folders))
    return folders[: folders.index(marks[0].parent) + 1] if marks else []
