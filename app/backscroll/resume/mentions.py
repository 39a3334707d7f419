"""The files that `@` in a message can name."""

import heapq
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from backscroll.git.guarded import Git
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command

_MOST_WALKED = 20_000  # outside a repository, where nothing says what to ignore
_MOST_OFFERED = 50
_BEGUN = re.compile(r"(?:^|(?<=[\s(]))@([^\s@\"]*)$")


def begun_in(text: str) -> str | None:
    """Give what follows an `@`, if the text ends in such a word. A mail address is none."""
    match = _BEGUN.search(text)
    return match[1] if match else None


def mention_of(path: str) -> str:
    return f'@"{path}" ' if " " in path else f"@{path} "


def files_in(machine: Machine, folder: str) -> list[str]:
    """Give paths from the folder. It blocks, and may raise `NoAnswer`."""
    listing = Git(machine, folder).run("ls-files", "-z", "-co", "--exclude-standard")
    if not listing.returncode:
        paths = listing.stdout.split("\0")
    elif machine.host:
        script = f"find . -name '.?*' -prune -o -type f -print | head -n {_MOST_WALKED}"
        found = machine.run(Command(("sh", "-c", script), folder)).stdout
        paths = [path.removeprefix("./") for path in found.split("\n")]
    else:
        paths = list(islice(_walk(folder), _MOST_WALKED))
    return [path for path in dict.fromkeys(paths) if path and path.isprintable()]


def best_matches(paths: Sequence[str], typed: str) -> list[str]:
    """Names that begin so come first, then names that hold it, then paths that do."""
    typed = typed.casefold()

    def rank(path: str) -> tuple[bool, bool, int, str]:
        name = path.casefold().rpartition("/")[2]
        return not name.startswith(typed), typed not in name, len(path), path

    return heapq.nsmallest(_MOST_OFFERED, (p for p in paths if typed in p.casefold()), key=rank)


def _walk(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (os.path.join(folder, name) for name in names if not name.startswith("."))
        yield from (os.path.relpath(path, top).replace(os.sep, "/") for path in paths)
