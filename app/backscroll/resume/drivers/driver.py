"""What Backscroll needs to know of an agent to hold a conversation with it.

A new driver is a `Driver`, a `Connection` and a `Turn`, a line in `registry.py`, and a subclass
of the contract in `tests/app/resume/test_driver_contract.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from backscroll.live.choices import Choice
from backscroll.live.conversation import Listener
from backscroll.resume.findings import Finding
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import Command, Thread

if TYPE_CHECKING:
    from backscroll.resume.drivers.process import AgentProcess
    from backscroll.resume.drivers.turn import Turn


class Driver(ABC):
    """It has no state. The window loads it at start-up, so it imports its protocol on first use.

    Its methods block, and may raise `UserError`.
    """

    agent: ClassVar[str]  # as its reader calls it
    caution: ClassVar[str] = ""  # what the user must know before the first message
    modes: ClassVar[tuple[Choice, ...]] = ()  # if they are known before the agent runs
    can_fork: ClassVar[bool] = True
    keeps_mode: ClassVar[bool] = False  # a thread comes back in the mode of its last turn
    locks_threads: ClassVar[bool] = False  # the agent itself turns a second writer away

    @abstractmethod
    def connect(self, thread: Thread, options: ResumeOptions, listener: Listener) -> "Connection":
        """Start the agent on the thread's host, and do not wait for it.

        With `options.start_in`, the thread is a blank one, with an id that no history has.
        """

    @abstractmethod
    def trusts(self, thread: Thread, folder: str) -> bool:
        """Say whether the agent may start in the folder without the user being asked."""

    def check(self, thread: Thread) -> Iterable[Finding]:
        """Give what the agent's own settings put in the way, in a terminal too."""
        return ()

    def claims_command(self, thread: Thread) -> Command | None:
        """Give a command that lists files, each named for a process that has the thread open."""
        return None


class Connection(ABC):
    """One running agent with one thread. Its methods block, and may raise `AgentError`."""

    def __init__(
        self, process: "AgentProcess", thread: Thread, options: ResumeOptions, listener: Listener
    ) -> None:
        self.process, self.thread, self.options, self.listener = process, thread, options, listener

    @abstractmethod
    def load(self) -> Thread:
        """Resume, fork or start the thread, as the options say, and set the agent to no work.

        Give the thread that turns will land in: `thread`, with another id if it is a new one.
        """

    @abstractmethod
    def new_turn(self) -> "Turn": ...

    def after_turn(self) -> bool:
        """Tidy up, and say whether the agent may stay for the next message."""
        return True


def claims_in_sessions(thread: Thread) -> Command:
    """For an agent whose processes each name their thread in `sessions/<pid>.json`."""
    script = 'grep -lF -e "$1" "$0"/sessions/*.json'  # only names: such a file may hold a token
    return Command(("sh", "-c", script, thread.origin.path, thread.id))
