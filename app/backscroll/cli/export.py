"""`export`."""

import sys
from pathlib import Path
from typing import Literal, get_args

import click

from backscroll.cli.common import flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import warn
from backscroll.errors import UserError
from backscroll.sharing.export import Format


@click.command()
@thread_argument
@click.option(
    "--format",
    "-f",
    type=click.Choice((*get_args(Format), "brief")),
    default="md",
    show_default=True,
    help="brief is what `resume --in` gives the next agent.",
)
@flag("--no-mask", help="Leave keys, tokens and the home path as they are.")
@flag("--failure", help="Only the failure report.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@flag("--json", "as_json", help="The same as --format json.")
@no_scan_flag
def export(
    name: str,
    format: Format | Literal["brief"],
    no_mask: bool,
    failure: bool,
    output: Path | None,
    as_json: bool,
    no_scan: bool,
) -> None:
    """Print a thread as a document. Tool output is included, and secrets are masked."""
    from backscroll.sharing.brief import brief_of
    from backscroll.sharing.export.document import Export, save, write

    if format == "brief" and (failure or as_json):
        raise click.BadParameter(
            "brief goes with neither --failure nor --json", param_hint="--format"
        )
    with opened(no_scan) as library:
        thread = library.thread(name)
        document = Export(library, thread, masked=not no_mask)
        if format == "brief":
            parts = iter([brief_of(library, thread, masked=not no_mask)])
        else:
            make = document.failure if failure else document.transcript
            parts = make("json" if as_json else format)
        if output:
            save(parts, output)
        else:
            write(parts, sys.stdout.buffer)
    if document.shortfall and thread.offline:
        warn(document.shortfall)
    elif document.shortfall:
        raise UserError(document.shortfall)
