"""What readers ask about an agent's own program: whether it lives, and what it may be told."""

import os

from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.reader import CannotResume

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
