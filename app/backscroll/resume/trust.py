"""Whether an agent may start in a folder. Run headless, it would skip its own question."""

import os

from backscroll.errors import UserError
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.storage import settings
from backscroll_scanner.model import Thread
from backscroll_scanner.sources.files import slashed


def folder_of(thread: Thread, options: ResumeOptions) -> str:
    if not (folder := agent_command(thread, options).cwd):
        raise UserError("This thread records no folder.")
    return folder


def agent_trusts(thread: Thread, folder: str) -> bool:
    """It blocks."""
    return DRIVERS[thread.agent].trusts(thread, _resolved(thread, folder))


def user_trusts(thread: Thread, folder: str) -> bool:
    """Say whether the user has told us so, for this agent. It blocks."""
    return _entry(thread, folder) in settings.load().resume.trusted.get(thread.agent, ())


def remember(thread: Thread, options: ResumeOptions) -> None:
    """It blocks. The agent's own list is not ours to change."""
    known = settings.load().resume.trusted.get(thread.agent, ())
    entries = list(dict.fromkeys((*known, _entry(thread, folder_of(thread, options)))))
    settings.change(("resume", "trusted", thread.agent), entries)


def _entry(thread: Thread, folder: str) -> str:
    return ":".join(filter(None, (thread.host, _resolved(thread, folder))))


def _resolved(thread: Thread, folder: str) -> str:
    return folder if thread.host else slashed(os.path.realpath(folder))
