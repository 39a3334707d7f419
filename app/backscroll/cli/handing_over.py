"""What `backscroll resume --in AGENT` does."""

import sys

import click
from msgspec.structs import replace

from backscroll.cli import resuming
from backscroll.cli.output import print_json, warn
from backscroll.cli.resuming import Turns
from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.live.conversation import Opened
from backscroll.resume import checks, ways
from backscroll.resume.handover import targets
from backscroll.resume.handover.conversation import GET_READY
from backscroll.resume.options import ResumeOptions
from backscroll.sharing.brief import brief_of
from backscroll_scanner.model import Command, Thread
from backscroll_scanner.readers.registry import READERS


def print_command(thread: Thread, agent: str, folder: str | None, as_json: bool) -> None:
    """The agent's own command would name a thread that does not exist yet."""
    words = (
        "backscroll",
        "resume",
        thread.key,
        "--in",
        agent,
        *(("--cwd", folder) if folder else ()),
    )
    resuming.print_line(thread, Command(words), as_json)


def prepare(
    library: Library, thread: Thread, agent: str, options: ResumeOptions, *, masked: bool, ask: bool
) -> ResumeOptions:
    """Give the options that hand the thread over, once the user has seen what goes."""
    options = replace(options, start_in=targets.origin_for(thread, agent))
    resuming.heed(checks.check(thread, "agent", options))
    brief = brief_of(library, thread, masked=masked)
    secrets = "with secrets masked" if masked else "not masked"
    what = f"{len(brief):,} characters, {secrets}, go to {READERS[agent].label} and its model"
    if ask and resuming.is_attended():
        print(brief, file=sys.stderr)
        click.confirm(f"These {what}. Go on?", default=True, abort=True, err=True)
    else:
        warn(f"{what}. `backscroll export {thread.key} --format brief` shows them.")
    return replace(options, brief=brief)


def hand_over(library: Library, thread: Thread, options: ResumeOptions, turns: Turns) -> Opened:
    """Run the turns in the new thread, and print it."""
    outcome = resuming.run_turns(library, "agent", thread, options, turns)
    if not (opened := outcome.opened):
        raise UserError("The agent started no thread.")
    if turns.as_json:
        agent = ways.driver_for(thread, options).agent
        print_json(outcome.as_json(thread) | {"agent": agent, "parent_id": thread.id})
    else:
        print(f"The new thread is {opened.id} ({opened.key}).")
    if outcome.failed:
        sys.exit(1)
    return opened


def ready_for_terminal(
    library: Library, thread: Thread, options: ResumeOptions, turns: Turns
) -> Thread:
    """Have the agent read the brief, and give its new thread."""
    opened = hand_over(
        library, thread, options, replace(turns, message=GET_READY, approvals="none")
    )
    sys.stdout.flush()  # before this process becomes the agent
    library.scan()
    return library.thread(opened.key)
