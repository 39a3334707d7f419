"""What readers ask about an agent's own program: whether it lives, and what it may be told."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.reader_kit.values import Json, embedded
from backscroll_scanner.sources.regular import read_regular

_CLOCK_SLACK_SECONDS = 60


def is_writer_alive(pid: int, claim: str) -> bool:
    """Say whether the process that wrote a file still runs. A later one may have its number."""
    import psutil

    try:
        process = psutil.Process(pid)
        started_before = process.create_time() <= os.path.getmtime(claim) + _CLOCK_SLACK_SECONDS
        return started_before and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError, ValueError, OverflowError):
        return False


def live_claims(root: str, session: str | None) -> list[Json] | None:
    """Give each `sessions/<pid>.json` that names the session and whose process lives.

    None if there is no such folder. A claim may hold a token, so it is never stored or shown.
    """
    try:
        paths = list(Path(root, "sessions").iterdir())
    except OSError:
        return None
    return [
        claim
        for path, claim in _claims(paths)
        if claim.get("sessionId") == session and is_writer_alive(int(path.stem), str(path))
    ]


def _claims(paths: list[Path]) -> Iterator[tuple[Path, Json]]:
    for path in paths:
        if path.suffix == ".json" and path.stem.isdecimal():
            with suppress(OSError):
                yield path, embedded(read_regular(path))


def resumable_id(thread: Thread) -> str:
    """Give the id as the value of an option, for an agent that resumes no sub-agent."""
    if thread.spawned:
        parent = f", {thread.parent_id}" if thread.parent_id else ""
        raise CannotResume(f"A sub-agent cannot be resumed by itself. Resume its parent{parent}.")
    if thread.id.startswith("-"):
        raise CannotResume(
            f"The id {thread.id} would be taken for an option. Continue in the engine instead."
        )
    return thread.id
