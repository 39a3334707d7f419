"""Drives the user's own Pi, in its RPC mode."""

from pathlib import PurePosixPath

from backscroll.live.conversation import Listener
from backscroll.resume.drivers import host_files
from backscroll.resume.drivers.driver import Connection, Driver
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine
from backscroll_scanner.model import Thread


class PiDriver(Driver):
    agent = "pi"
    caution = "Pi asks for no approval: it runs commands and changes files as it sees fit."

    def connect(self, thread: Thread, options: ResumeOptions, listener: Listener) -> Connection:
        from backscroll.resume.drivers.pi.connection import PiConnection

        return PiConnection(thread, options, listener)

    def trusts(self, thread: Thread, folder: str) -> bool:
        """As in its terminal, only a folder with settings of its own needs trust."""
        machine = Machine(thread.host)
        if not host_files.existing(machine, [PurePosixPath(folder, ".pi")]):
            return True
        file = f"{thread.origin.path}/trust.json"
        decided = host_files.settings_in(machine, file, dict[str, bool | None])
        decisions = (decided.get(str(each)) for each in host_files.upwards(folder))
        return next((decision for decision in decisions if decision is not None), False)


DRIVER = PiDriver()
