"""Drives the user's own, unmodified `claude`, over stream-json."""

import os
import posixpath

from msgspec import Struct

from backscroll.live.conversation import Listener
from backscroll.resume.drivers import host_files
from backscroll.resume.drivers.claude.modes import MODES
from backscroll.resume.drivers.driver import Connection, Driver, claims_in_sessions
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command, Thread


class _Project(Struct, rename="camel"):
    has_trust_dialog_accepted: bool = False


class _Settings(Struct):
    projects: dict[str, _Project] = {}


class ClaudeDriver(Driver):
    agent = "claude"
    modes = MODES

    def connect(self, thread: Thread, options: ResumeOptions, listener: Listener) -> Connection:
        from backscroll.resume.drivers.claude.connection import ClaudeConnection

        return ClaudeConnection(thread, options, listener)

    def trusts(self, thread: Thread, folder: str) -> bool:
        """Trust reaches down into folders and across to worktrees, but not into a repository."""
        machine = Machine(thread.host)
        projects = host_files.settings_in(machine, _settings_file(thread), _Settings).projects
        trusted = {path for path, project in projects.items() if project.has_trust_dialog_accepted}
        covering = host_files.up_to_repository(machine, folder) or host_files.upwards(folder)
        if str(covering[-1]) == thread.worktree and thread.repository in trusted:
            return True
        return not trusted.isdisjoint(map(str, covering))

    def claims_command(self, thread: Thread) -> Command:
        return claims_in_sessions(thread)


def _settings_file(thread: Thread) -> str:
    """It lies in the home folder, unless a variable moves it together with the histories."""
    if folder := agent_command(thread, ResumeOptions()).env.get("CLAUDE_CONFIG_DIR"):
        return f"{folder}/.claude.json"
    home = posixpath.dirname(thread.origin.path) if thread.host else os.path.expanduser("~")
    return f"{home}/.claude.json"


DRIVER = ClaudeDriver()
