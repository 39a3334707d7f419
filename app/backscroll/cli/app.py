"""Puts the commands together."""

import io
import logging
import sys
from contextlib import suppress
from typing import Annotated

import typer

from backscroll.cli import (
    browse,
    doctor,
    export,
    keeping,
    launcher,
    organise,
    resume,
    serve,
    show,
    source,
)
from backscroll.cli.output import warn
from backscroll.errors import UserError
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble

# A query may begin with `-word`.
_QUERIES = {"ignore_unknown_options": True}

app = typer.Typer(
    help="Find, read and resume your conversations with coding agents. "
    "Without a command, it opens the window.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(browse.scan)
app.command("list", context_settings=_QUERIES)(browse.list_threads)
app.command(context_settings=_QUERIES)(browse.search)
app.command()(show.show)
app.command()(resume.resume)
app.command()(doctor.doctor)
app.add_typer(source.app, name="source")
for _command in (
    organise.star,
    organise.rename,
    organise.tag,
    organise.dismiss,
    keeping.keep,
    keeping.restore,
    export.export,
    serve.mcp,
    launcher.install_launcher,
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"backscroll {version('backscroll')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def run_command() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            app(prog_name="backscroll")
        except IndexDamaged as error:
            warn(str(error))
            sys.argv = [argument for argument in sys.argv if argument != "--no-scan"]
            app(prog_name="backscroll")
        finally:
            sys.stdout.flush()
    except (UserError, IndexTrouble, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            warn(str(error))
        with suppress(OSError):  # or Python tries the same write at exit, and changes the status
            sys.stdout.close()
        sys.exit(1)
    except Exception:
        logging.getLogger(__name__).exception("A command failed")
        raise
