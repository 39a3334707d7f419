"""Drives the user's own Codex, through `codex app-server`."""

from collections.abc import Iterator

from backscroll.live.conversation import Listener
from backscroll.live.remedies import Remedy
from backscroll.resume.drivers.codex import sandbox
from backscroll.resume.drivers.driver import Connection, Driver
from backscroll.resume.findings import Finding, Obstacle
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Thread


class CodexDriver(Driver):
    agent = "codex"
    modes = tuple(sandbox.MODES)
    keeps_mode = True
    locks_threads = True

    def connect(self, thread: Thread, options: ResumeOptions, listener: Listener) -> Connection:
        from backscroll.resume.drivers.codex.connection import CodexConnection

        return CodexConnection(thread, options, listener)

    def trusts(self, thread: Thread, folder: str) -> bool:
        return True  # it leaves out the settings and hooks of a folder that it does not trust

    def check(self, thread: Thread) -> Iterator[Finding]:
        from backscroll.resume.drivers.codex import config

        if provider := config.missing_provider(thread):
            file = config.file_of(thread)
            yield Finding(
                Obstacle.PROVIDER_MISSING,
                f"This thread used the model provider {provider}, which {file} does not define.",
                (Remedy.RETRY, Remedy.ENGINE),
                then=provider,
                now="Missing",
                blocking=False,  # the system's or a profile's settings may define it
            )


DRIVER = CodexDriver()
