"""`backscroll resume`. The resume layer loads only when the command runs."""

from typing import get_args

import click

from backscroll.cli.common import Approvals, flag, json_flag, no_scan_flag, opened, thread_argument
from backscroll.storage.settings import Provider, Way


@click.command()
@thread_argument
@click.option(
    "--with",
    "way",
    type=click.Choice(get_args(Way)),
    default="terminal",
    help="terminal (the default): become the agent's own program. engine: go on in Backscroll's "
    "engine. agent: drive your installed agent, with its login.",
)
@click.option(
    "--in",
    "agent",
    metavar="AGENT",
    help="Go on in a new thread of another agent, which gets a brief of this one.",
)
@flag("--no-mask", help="With --in: leave keys, tokens and the home path in the brief.")
@flag("--yes", "-y", help="With --in: send the brief without showing it first.")
@flag("--print", "only_print", help="Print the terminal's command, and run nothing.")
@flag("--fork", help="Go on in a copy of the thread.")
@click.option("--cwd", metavar="FOLDER", help="Work in this folder instead.")
@flag("--recreate-worktree", help="Check its lost worktree out again.")
@click.option("--message", "-m", help="With the engine or the agent: run one turn.")
@click.option(
    "--approve",
    type=click.Choice(get_args(Approvals)),
    default="ask",
    help="Which of their requests to approve. With no terminal, ask (the default) is none.",
)
@flag("--unarchive", help="With the agent: unarchive it first.")
@flag("--trust", help="With the agent: start it in a folder that it has not been told to trust.")
@click.option("--mode", help="With the agent: one of its own modes, such as plan.")
@click.option("--provider", type=click.Choice(get_args(Provider)), help="The engine's API.")
@click.option("--model", help="The engine's or the agent's model.")
@click.option("--base-url", metavar="URL", help="The address of the engine's API.")
@json_flag
@no_scan_flag
def resume(
    name: str,
    way: Way,
    agent: str | None,
    no_mask: bool,
    yes: bool,
    only_print: bool,
    fork: bool,
    cwd: str | None,
    recreate_worktree: bool,
    message: str | None,
    approve: Approvals,
    unarchive: bool,
    trust: bool,
    mode: str | None,
    provider: Provider | None,
    model: str | None,
    base_url: str | None,
    as_json: bool,
    no_scan: bool,
) -> None:
    """Go on with a thread, in its own agent, in another or in the engine."""
    from backscroll.cli import handing_over, resuming
    from backscroll.git import worktrees
    from backscroll.live.choices import Extras
    from backscroll.resume import ways
    from backscroll.resume.handover import targets
    from backscroll.resume.options import ResumeOptions

    if way == "terminal" and message is not None:
        raise click.BadParameter("it needs --with engine or --with agent", param_hint="--message")
    if message is not None and not message.strip():
        raise click.BadParameter("it is empty", param_hint="--message")
    if only_print and (way != "terminal" or recreate_worktree):
        raise click.BadParameter("it only prints the terminal's command", param_hint="--print")
    if fork and way == "engine":
        raise click.BadParameter("it needs --with terminal or --with agent", param_hint="--fork")
    if mode and way != "agent":
        raise click.BadParameter("it needs --with agent", param_hint="--mode")
    if agent is not None and (way == "engine" or fork):
        raise click.BadParameter("it goes with neither --fork nor the engine", param_hint="--in")
    if agent is None and (no_mask or yes):
        raise click.BadParameter("it needs --in", param_hint="--no-mask" if no_mask else "--yes")
    if agent is not None:
        targets.require_driver(agent)

    with opened(no_scan) as library:
        thread, settings = library.thread(name), library.settings
        folder = resuming.folder_on_host(thread, cwd)
        options = ResumeOptions(
            folder, fork, unarchive, trust, provider=provider, model=model, base_url=base_url
        )
        if recreate_worktree:
            worktrees.recreate_worktree(thread)
        turns = resuming.Turns(message, Extras(model=model, mode=mode), approve, as_json)
        if only_print and agent is not None:
            handing_over.print_command(thread, agent, folder, as_json)
            return
        if only_print:
            resuming.print_command(thread, options, settings, as_json)
            return
        if agent is not None:
            options = handing_over.prepare(
                library, thread, agent, options, masked=not no_mask, ask=not yes
            )
            if way == "agent":
                handing_over.hand_over(library, thread, options, turns)
                return
            thread = handing_over.ready_for_terminal(library, thread, options, turns)
            options = ResumeOptions()
        if thread.agent == ways.ENGINE_AGENT and way == "terminal" and not (thread.host or fork):
            way = "engine"  # its own program is this one
        if way != "terminal":
            resuming.converse(library, way, thread, options, turns)
            return
    resuming.become_agent(thread, options, settings)
