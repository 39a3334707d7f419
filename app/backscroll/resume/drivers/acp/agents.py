"""The agents that speak ACP: how each is started, and where it departs from the protocol."""

import posixpath
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import ClassVar

from msgspec import Struct, field
from msgspec.structs import replace

from backscroll.live.conversation import Listener
from backscroll.resume.drivers import host_files
from backscroll.resume.drivers.acp.messages import Dialect
from backscroll.resume.drivers.driver import Connection, Driver, claims_in_sessions
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine
from backscroll_scanner.model import Command, Thread


class AcpDriver(Driver):
    can_fork = False
    argument: ClassVar[str] = "--acp"
    dialect: ClassVar[Dialect] = Dialect()
    trust_variables: ClassVar[Mapping[str, str]] = {}  # tell it that the user trusts the folder

    def connect(self, thread: Thread, options: ResumeOptions, listener: Listener) -> Connection:
        from backscroll.resume.drivers.acp.connection import AcpConnection

        command = agent_command(thread, options)
        env = {**command.env, **(self.trust_variables if options.trust else {})}
        command = replace(command, argv=(command.argv[0], self.argument), env=env)
        return AcpConnection(command, self.dialect, thread, options, listener)


class _FolderTrust(Struct):
    enabled: bool = True


class _Security(Struct, rename="camel"):
    folder_trust: _FolderTrust = field(default_factory=_FolderTrust)


class _GeminiSettings(Struct):
    security: _Security = field(default_factory=_Security)


class GeminiDriver(AcpDriver):
    agent = "gemini"
    dialect = Dialect(
        mode_change=r"\[MODE_UPDATE\] (\w+)",
        retry=r"\s*\[Retry \d+/\d+\] (.+?)(?: Retrying in .*)?",
    )
    trust_variables: ClassVar = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def trusts(self, thread: Thread, folder: str) -> bool:
        file = f"{thread.origin.path}/settings.json"
        settings = host_files.settings_in(Machine(thread.host), file, _GeminiSettings)
        return not settings.security.folder_trust.enabled or _rules_trust(thread, folder)


class QwenDriver(AcpDriver):
    agent = "qwen"
    # In `auto`, which it opens in each time, a model gives approvals in the user's place.
    dialect = Dialect(questions="qwenQuestions", opening_modes={"auto": "default"})

    def trusts(self, thread: Thread, folder: str) -> bool:
        """It asks about no folder by default, so only one with settings of its own needs trust."""
        own = (PurePosixPath(folder, name) for name in (".qwen/settings.json", ".mcp.json"))
        return not host_files.existing(Machine(thread.host), own) or _rules_trust(thread, folder)

    def claims_command(self, thread: Thread) -> Command:
        return claims_in_sessions(thread)


class OpenCodeDriver(AcpDriver):
    agent = "opencode"
    caution = "OpenCode asks for approval only where its own settings tell it to."
    can_fork = True
    argument = "acp"

    def trusts(self, thread: Thread, folder: str) -> bool:
        """It keeps no list, so only a project with settings or plugins of its own needs trust."""
        machine = Machine(thread.host)
        folders = host_files.up_to_repository(machine, folder) or [PurePosixPath(folder)]
        names = (".opencode", "opencode.json", "opencode.jsonc")
        return not host_files.existing(machine, (each / name for each in folders for name in names))


class _CopilotSettings(Struct):
    folders: list[str] = field(name="trustedFolders", default_factory=list)
    early_folders: list[str] = field(name="trusted_folders", default_factory=list)


class CopilotDriver(AcpDriver):
    agent = "copilot"
    dialect = Dialect(error=r"Error: (.+)", notice=r"(?:Info|Warning): (.+)")

    def trusts(self, thread: Thread, folder: str) -> bool:
        file = f"{thread.origin.path}/config.json"
        settings = host_files.settings_in(Machine(thread.host), file, _CopilotSettings)
        trusted = map(_path, settings.folders + settings.early_folders)
        return not set(trusted).isdisjoint(host_files.upwards(folder))

    def claims_command(self, thread: Thread) -> Command:
        folder = f"{thread.origin.path}/session-state/{thread.id}"
        return Command(("sh", "-c", 'ls "$0"/inuse.*.lock', folder))


def _rules_trust(thread: Thread, folder: str) -> bool:
    """Of the rules in `trustedFolders.json` that cover the folder, the longest decides."""
    file = f"{thread.origin.path}/trustedFolders.json"
    rules = host_files.settings_in(Machine(thread.host), file, dict[str, str])
    for path in sorted(rules, key=len, reverse=True):
        top = _path(path).parent if rules[path] == "TRUST_PARENT" else _path(path)
        if top in host_files.upwards(folder):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


def _path(text: str) -> PurePosixPath:
    return PurePosixPath(posixpath.normpath(text.replace("\\", "/")))


DRIVERS = (GeminiDriver(), OpenCodeDriver(), CopilotDriver(), QwenDriver())
