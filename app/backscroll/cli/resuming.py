"""What `backscroll resume` does, in each of its ways."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from queue import SimpleQueue
from typing import Literal

from backscroll.cli.chat import Chat
from backscroll.cli.common import Approvals
from backscroll.cli.output import print_json, warn
from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.live.choices import Extras
from backscroll.live.conversation import Trouble, TurnEnded, Update
from backscroll.live.remedies import Remedy
from backscroll.resume import checks, handoff, ways
from backscroll.resume.conversations import open_conversation
from backscroll.resume.findings import Finding
from backscroll.resume.options import ResumeOptions
from backscroll.storage.settings import Settings
from backscroll.system import shell
from backscroll.system.machine import workplace
from backscroll_scanner.model import Command, State, Thread

_ADVICE = {
    Remedy.CHOOSE_FOLDER: "--cwd FOLDER works in another folder.",
    Remedy.RECREATE_WORKTREE: "--recreate-worktree checks it out again.",
    Remedy.FORK: "--fork goes on in a copy.",
    Remedy.UNARCHIVE: "--unarchive brings it back.",
    Remedy.TRUST: "--trust starts it all the same.",
    Remedy.RESTORE: "`backscroll restore THREAD` does that.",
    Remedy.ENGINE: "--with engine continues it in Backscroll's engine.",
    Remedy.TERMINAL: "--with terminal runs the agent's own program.",
}


def folder_on_host(thread: Thread, folder: str | None) -> str | None:
    if folder and not workplace(thread).host:
        return os.path.abspath(os.path.expanduser(folder))
    return folder


def print_command(
    thread: Thread, options: ResumeOptions, settings: Settings, as_json: bool
) -> None:
    _heed(checks.check_command(thread, options))
    line = shell.native_line(handoff.terminal_command(thread, options, settings))
    if as_json:
        print_json({"key": thread.key, "id": thread.id, "command": line})
    else:
        print(line)


def become_agent(thread: Thread, options: ResumeOptions, settings: Settings) -> None:
    _heed(checks.check(thread, "terminal", options))
    command = handoff.terminal_command(thread, options, settings)
    try:
        _become(shell.located(command))
    except OSError as error:
        raise UserError(f"{command.argv[0]} could not be started: {error}") from error


def converse(
    library: Library,
    way: Literal["engine", "agent"],
    thread: Thread,
    options: ResumeOptions,
    message: str | None,
    extras: Extras,
    approvals: Approvals,
    as_json: bool,
) -> None:
    _heed(checks.check(thread, way, options))
    attended = sys.stdin is not None and sys.stdin.isatty()
    approvals = "none" if approvals == "ask" and not attended else approvals
    updates: SimpleQueue[Update] = SimpleQueue()
    ended = TurnEnded(thread.state)
    failed = False
    with closing(open_conversation(way, thread, options, updates.put, library)) as conversation:
        chat = Chat(conversation, updates, approvals, extras, quiet=as_json)
        if way == "agent" and (caution := ways.driver_for(thread, options).caution):
            chat.note(caution)
        if message or thread.state is State.INTERRUPTED:
            answer = chat.turn(message)
            if isinstance(answer, Trouble):
                raise UserError(_with_advice(answer.message, answer.remedies))
            ended = answer
            failed = ended.state is not State.COMPLETED if message else ended.state is State.FAILED
        if attended and not message:
            library.watch(lambda _: None)  # so that a turn taken elsewhere is noticed
            ended = _take_turns(chat) or ended
    if as_json:
        written = chat.opened or thread
        print_json(
            {"key": written.key, "id": written.id, "state": ended.state, "reply": ended.reply}
        )
    if failed:
        sys.exit(1)


def _take_turns(chat: Chat) -> TurnEnded | None:
    chat.note("Type a message. Ctrl+C stops a turn, and Ctrl+D leaves.")
    last = None
    while message := chat.prompt():
        answer = chat.turn(message)
        if isinstance(answer, Trouble):
            chat.note(_with_advice(answer.message, answer.remedies))
        else:
            last = answer
    return last


def _become(command: Command) -> None:
    environment = os.environ | command.env
    if command.cwd:
        os.chdir(command.cwd)
        environment["PWD"] = command.cwd
    if sys.platform == "win32":
        # Windows has no exec. Ctrl+C reaches the agent too, and is its business.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command.argv, env=environment))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execve(command.argv[0], command.argv, environment)


def _heed(findings: list[Finding]) -> None:
    obstacles = []
    for finding in findings:
        text = _with_advice(finding.message, finding.remedies, finding.target)
        if finding.blocking:
            obstacles.append(text)
        else:
            warn(text)
    if obstacles:
        raise UserError("\n".join(obstacles))


def _with_advice(message: str, remedies: tuple[Remedy, ...], target: str = "") -> str:
    use_folder = f"{shell.sh_line(Command(('--cwd', target)))} has its branch."
    advice = _ADVICE | {Remedy.USE_FOLDER: use_folder}
    return " ".join([message, *(advice[remedy] for remedy in remedies if remedy in advice)])
