"""Starts Pi on a thread."""

from msgspec.structs import replace

from backscroll.live.conversation import Listener
from backscroll.resume.drivers.driver import Connection
from backscroll.resume.drivers.errors import AgentError
from backscroll.resume.drivers.pi.commands import Commands
from backscroll.resume.drivers.pi.turn import PiTurn
from backscroll.resume.drivers.process import AgentProcess
from backscroll.resume.handoff import agent_command
from backscroll.resume.options import ResumeOptions
from backscroll_scanner.model import ResumeHints, Thread
from backscroll_scanner.reader_kit.values import as_text


class PiConnection(Connection):
    def __init__(self, thread: Thread, options: ResumeOptions, listener: Listener) -> None:
        command = agent_command(thread, options)
        program, *resuming = command.argv
        argv = [program, "--mode", "rpc", *(() if options.start_in else resuming)]
        if options.trust:
            argv.append("--approve")  # of the folder's settings; it has nothing to do with tools
        process = AgentProcess("Pi", replace(command, argv=tuple(argv)), thread.host)
        super().__init__(process, thread, options, listener)
        self._commands = Commands(process, listener)

    def load(self) -> Thread:
        state = self._commands.initialize()
        loaded, file = as_text(state.get("sessionId")), as_text(state.get("sessionFile"))
        if loaded != self.thread.id and not (self.options.fork or self.options.start_in):
            # Given a file that is gone, it begins a new thread there without a word.
            raise AgentError(f"Pi did not find this thread in {file}.")
        return replace(self.thread, id=loaded, resume=ResumeHints(path=file))

    def new_turn(self) -> PiTurn:
        return PiTurn(self.process, self.listener, self._commands)
