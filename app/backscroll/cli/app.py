"""Puts the commands together."""

import io
import logging
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from backscroll.cli import browse, doctor, resume, show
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
for _module, _names in {
    "organise": "star rename tag dismiss",
    "keeping": "keep restore",
    "export": "export",
    "serve": "mcp",
    "launcher": "install_launcher",
    "source": "",
}.items():
    if find_spec(f"backscroll.cli.{_module}"):
        _loaded = import_module(f"backscroll.cli.{_module}")
        for _name in _names.split():
            app.command()(getattr(_loaded, _name))
        if _module == "source":
            app.add_typer(_loaded.app, name="source")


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
    except (UserError, IndexTrouble, OSError) as error:
        warn(str(error))
        sys.exit(1)
    except Exception:
        logging.getLogger(__name__).exception("A command failed")
        raise
