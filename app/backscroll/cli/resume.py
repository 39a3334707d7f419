"""`backscroll resume`. The resume layer loads only when the command runs."""

from typing import Annotated, Literal

import typer

from backscroll.cli.common import AsJson, NoScan, ThreadName, opened
from backscroll.settings import Provider, Way

_ENGINE = "With the engine"
_CHAT = "With the engine or the agent"


def resume(
    name: ThreadName,
    way: Annotated[
        Way,
        typer.Option(
            "--with",
            help="terminal: become the agent's own program. engine: go on in Backscroll's "
            "engine. agent: drive your installed agent, with its login.",
        ),
    ] = "terminal",
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the terminal's command, and run nothing.")
    ] = False,
    fork: Annotated[bool, typer.Option("--fork", help="Go on in a copy of the thread.")] = False,
    cwd: Annotated[str | None, typer.Option(help="Work in this folder instead.")] = None,
    recreate_worktree: Annotated[
        bool, typer.Option("--recreate-worktree", help="Check its lost worktree out again.")
    ] = False,
    message: Annotated[
        str | None, typer.Option("--message", "-m", help="Run one turn.", rich_help_panel=_CHAT)
    ] = None,
    approve: Annotated[
        Literal["ask", "all", "none"],
        typer.Option(help="With no terminal, ask is none.", rich_help_panel=_CHAT),
    ] = "ask",
    unarchive: Annotated[
        bool, typer.Option("--unarchive", help="Unarchive it first.", rich_help_panel=_CHAT)
    ] = False,
    provider: Annotated[
        Provider | None, typer.Option(help="The API to speak.", rich_help_panel=_ENGINE)
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model's name.", rich_help_panel=_ENGINE)
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(help="The API's address.", rich_help_panel=_ENGINE)
    ] = None,
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Go on with a thread: in its agent's terminal program, or here."""
    from backscroll.cli import resuming
    from backscroll.resume import git, ways
    from backscroll.resume.options import ResumeOptions

    if way == "terminal" and message is not None:
        raise typer.BadParameter("it needs --with engine or --with agent", param_hint="--message")
    if message is not None and not message.strip():
        raise typer.BadParameter("it is empty", param_hint="--message")
    if only_print and (way != "terminal" or recreate_worktree):
        raise typer.BadParameter("it only prints the terminal's command", param_hint="--print")
    if fork and way == "engine":
        raise typer.BadParameter("it needs --with terminal or --with agent", param_hint="--fork")

    with opened(no_scan) as library:
        thread, settings = library.thread(name), library.settings
    folder = resuming.folder_on_host(thread, cwd)
    options = ResumeOptions(folder, fork, unarchive, provider, model, base_url)
    if recreate_worktree:
        git.recreate_worktree(thread)
    if only_print:
        resuming.print_command(thread, options, settings, as_json)
    elif way != "terminal":
        resuming.converse(way, thread, options, message, approve, as_json)
    elif thread.agent == ways.ENGINE_AGENT and not (thread.host or fork):
        # Its own program is this one.
        resuming.converse("engine", thread, options, message, approve, as_json)
    else:
        resuming.become_agent(thread, options, settings)
