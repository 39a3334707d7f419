"""The agents that can take a thread over, on the machine that has its folder. All of it blocks."""

import os
from pathlib import Path

from backscroll.errors import UserError
from backscroll.resume.drivers.registry import DRIVERS
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.resume.ways import driven_thread
from backscroll.system.machine import Machine, workplace
from backscroll_scanner.model import Command, Origin, Thread
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.files import slashed

# The folder may not exist before the agent's first run.
_REAL_PATH = 'cd "$0" 2>/dev/null && pwd -P || printf "%s\\n" "$0"'


def installed(thread: Thread) -> list[str]:
    """Give the other agents whose programs are there."""
    machine = workplace(thread)
    others = (Origin(machine.host, agent, "") for agent in DRIVERS if agent != thread.agent)
    return [each.agent for each in others if not machine.lacks_program(_program(thread, each))]


def require_driver(agent: str) -> None:
    if agent not in DRIVERS:
        raise UserError(f"{agent!r} cannot take a thread over. These can: {', '.join(DRIVERS)}.")


def origin_for(thread: Thread, agent: str) -> Origin:
    """Give the folder in which the agent will keep the new thread, as a scan will name it."""
    machine = workplace(thread)
    if not machine.host:
        root = _root_in(Home(slashed(Path.home()), os.environ), agent)
        return Origin(None, agent, slashed(os.path.realpath(root)))
    root = _root_in(Home(_printed(machine, "cd && pwd -P")), agent)
    return Origin(machine.host, agent, _printed(machine, _REAL_PATH, root))


def _program(thread: Thread, origin: Origin) -> str:
    options = ResumeOptions(start_in=origin)
    return agent_command(driven_thread(thread, options), options).argv[0]


def _root_in(home: Home, agent: str) -> str:
    return next(iter(READERS[agent].roots(home)))


def _printed(machine: Machine, script: str, *arguments: str) -> str:
    return machine.run(Command(("sh", "-c", script, *arguments))).stdout.removesuffix("\n")
