"""Hands a thread to its agent's own program. Close any conversation that holds it first."""

from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.resume.options import ResumeOptions
from backscroll.storage.settings import Settings
from backscroll.system import shell, terminals
from backscroll_scanner.model import Command, Thread
from backscroll_scanner.reader_kit.reader import CannotResume
from backscroll_scanner.readers.registry import READERS


def agent_command(thread: Thread, options: ResumeOptions) -> Command:
    """Give the agent's command, to be run on the thread's host."""
    if options.folder:
        thread = replace(thread, cwd=options.folder, latest_cwd=options.folder)
    try:
        command = READERS[thread.agent].resume_command(thread, fork=options.fork)
    except CannotResume as error:
        raise UserError(str(error)) from error
    if options.folder and not command.editor:
        return replace(command, cwd=options.folder, asks_folder=False)
    return command


def terminal_command(thread: Thread, options: ResumeOptions, chosen: Settings) -> Command:
    """Give what a terminal on this machine runs: the agent's command, or ssh with it."""
    command = agent_command(thread, options)
    if command.editor or not thread.host:
        return command
    session = f"{thread.key}-fork" if options.fork else thread.key
    tmux = session if chosen.resume.tmux else None
    return Command(tuple(shell.over_ssh(thread.host, command, tty=True, tmux=tmux)))


def command_line(thread: Thread, options: ResumeOptions, chosen: Settings) -> str:
    """Give the text for Copy command and for the tooltip."""
    return shell.native_line(terminal_command(thread, options, chosen))


def open_in_terminal(
    thread: Thread, options: ResumeOptions, chosen: Settings, terminal: str | None = None
) -> str:
    """Open the thread's editor, or else a terminal on it, and give what to tell the user.

    `terminal` is one of `terminals.installed()`, in place of the user's own. It blocks.
    """
    command = terminal_command(thread, options, chosen)
    if command.editor:
        terminals.launch_window(command)
        return command.next_step
    terminals.launch(command, terminal or chosen.resume.terminal)
    return "Opened in a terminal."
