"""Finds out whether another program has a thread open. Few agents turn a second writer away."""

import os
import re

import psutil

from backscroll.resume.drivers.registry import DRIVERS
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.registry import READERS


def is_open_elsewhere(thread: Thread) -> bool:
    """False means that no sign of it was found. It blocks, and may raise `NoAnswer`."""
    held = None if thread.host else READERS[thread.agent].is_held(thread)
    driver = DRIVERS.get(thread.agent)
    if held is not None or driver is None or driver.locks_threads:
        return bool(held)
    machine = Machine(thread.host)
    running = _command_lines(machine)
    if machine.host and (listing := driver.claims_command(thread)):
        pids = re.findall(r"(\d+)[^/\d\n]*$", machine.run(listing).stdout, re.MULTILINE)
        if running.keys() & map(int, pids):
            return True
    try:
        resuming = READERS[thread.agent].resume_command(thread)
    except CannotResume:
        return False
    return any(_runs(line, resuming) for line in running.values())


def _command_lines(machine: Machine) -> dict[int, list[str]]:
    if not machine.host:
        return {each.pid: each.info["cmdline"] or [] for each in psutil.process_iter(["cmdline"])}
    listing = machine.run(Command(("ps", "-A", "-ww", "-o", "pid=", "-o", "args="))).stdout
    rows = re.findall(r"^ *(\d+) (.*)", listing, re.MULTILINE)
    return {int(pid): line.split() for pid, line in rows}


def _runs(line: list[str], command: Command) -> bool:
    """The program may be a script, and so come second, after its interpreter."""
    program, *arguments = command.argv
    names = (os.path.splitext(os.path.basename(word))[0] for word in line[:2])
    return program in names and " ".join(arguments) in " ".join(line)
