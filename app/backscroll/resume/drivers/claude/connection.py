"""Starts Claude Code on a thread."""

import uuid

from msgspec.structs import replace

from backscroll.live.conversation import Listener
from backscroll.resume.drivers.claude.control import Control
from backscroll.resume.drivers.claude.turn import ClaudeTurn
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll.system.machine import Machine
from backscroll_scanner.model import Thread

_STREAM_JSON = (
    *("--print", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--verbose", "--include-partial-messages", "--permission-prompt-tool", "stdio"),
)


class ClaudeConnection(Connection):
    def __init__(self, thread: Thread, options: ResumeOptions, listener: Listener) -> None:
        command = agent_command(thread, options)
        program, *resuming = command.argv
        if options.fork or options.start_in:
            thread = replace(thread, id=str(uuid.uuid4()))
            resuming = [*(resuming if options.fork else ()), "--session-id", thread.id]
        command = replace(command, argv=(program, *_STREAM_JSON, *resuming))
        process = AgentProcess("Claude Code", command, thread.host)
        super().__init__(process, thread, options, listener)
        self._control = Control(process, listener)

    def load(self) -> Thread:
        self._control.initialize()
        return self.thread

    def new_turn(self) -> ClaudeTurn:
        return ClaudeTurn(self.process, self.listener, self._control, Machine(self.thread.host))
