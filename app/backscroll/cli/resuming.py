"""What `backscroll resume` does, in each of its ways."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from queue import SimpleQueue
from typing import Literal

from msgspec import Struct

from backscroll.cli.chat import Chat
from backscroll.cli.common import Approvals
from backscroll.cli.output import print_json, warn
from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.live.choices import Extras
from backscroll.live.conversation import Opened, Trouble, TurnEnded, Update
from backscroll.live.remedies import Remedy
from backscroll.resume import checks, handoff, ways
from backscroll.resume.conversations import open_conversation
from backscroll.resume.findings import Finding
from backscroll.resume.options import ResumeOptions
from backscroll.sharing.contract import Json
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


class Turns(Struct, frozen=True):
    message: str | None  # None: as many turns as the user types
    extras: Extras
    approvals: Approvals
    as_json: bool


class Outcome(Struct, frozen=True):
    opened: Opened | None
    ended: TurnEnded
    failed: bool

    def as_json(self, resumed: Thread) -> Json:
        written, ended = self.opened or resumed, self.ended
        return {"key": written.key, "id": written.id, "state": ended.state, "reply": ended.reply}


def folder_on_host(thread: Thread, folder: str | None) -> str | None:
    if folder and not workplace(thread).host:
        return os.path.abspath(os.path.expanduser(folder))
    return folder


def print_command(
    thread: Thread, options: ResumeOptions, settings: Settings, as_json: bool
) -> None:
    heed(checks.check_command(thread, options))
    print_line(thread, handoff.terminal_command(thread, options, settings), as_json)


def print_line(thread: Thread, command: Command, as_json: bool) -> None:
    line = shell.native_line(command)
    if as_json:
        print_json({"key": thread.key, "id": thread.id, "command": line})
    else:
        print(line)
    if command.next_step:
        warn(command.next_step)


def become_agent(thread: Thread, options: ResumeOptions, settings: Settings) -> None:
    heed(checks.check(thread, "terminal", options))
    command = handoff.terminal_command(thread, options, settings)
    if command.next_step:
        warn(command.next_step)
    try:
        _become(shell.located(command))
    except OSError as error:
        raise UserError(f"{command.argv[0]} could not be started: {error}") from error


def converse(
    library: Library,
    way: Literal["engine", "agent"],
    thread: Thread,
    options: ResumeOptions,
    turns: Turns,
) -> None:
    heed(checks.check(thread, way, options))
    outcome = run_turns(library, way, thread, options, turns)
    if turns.as_json:
        print_json(outcome.as_json(thread))
    if outcome.failed:
        sys.exit(1)


def run_turns(
    library: Library,
    way: Literal["engine", "agent"],
    thread: Thread,
    options: ResumeOptions,
    turns: Turns,
) -> Outcome:
    message, attended = turns.message, is_attended()
    approvals = "none" if turns.approvals == "ask" and not attended else turns.approvals
    updates: SimpleQueue[Update] = SimpleQueue()
    ended = TurnEnded(thread.state)
    failed = False
    with closing(open_conversation(way, thread, options, updates.put, library)) as conversation:
        chat = Chat(conversation, updates, approvals, turns.extras, quiet=turns.as_json)
        if way == "agent" and (caution := ways.driver_for(thread, options).caution):
            chat.note(caution)
        if message or options.brief or thread.state is State.INTERRUPTED:
            answer = chat.turn(message)
            if isinstance(answer, Trouble):
                raise UserError(_with_advice(answer.message, answer.remedies))
            ended = answer
            failed = ended.state is not State.COMPLETED if message else ended.state is State.FAILED
        if attended and not message:
            library.watch(lambda _: None)  # so that a turn taken elsewhere is noticed
            ended = _take_turns(chat) or ended
    return Outcome(chat.opened, ended, failed)


def is_attended() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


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


def heed(findings: list[Finding]) -> None:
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
