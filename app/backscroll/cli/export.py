"""`export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from backscroll.cli.common import NoScan, ThreadName, opened
from backscroll.export import Format


def export(
    name: ThreadName,
    format: Annotated[Format, typer.Option("--format", "-f", help="The kind of document.")] = "md",
    no_mask: Annotated[
        bool, typer.Option("--no-mask", help="Leave keys, tokens and the home path as they are.")
    ] = False,
    failure: Annotated[bool, typer.Option("--failure", help="Only the failure report.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write to this file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    no_scan: NoScan = False,
) -> None:
    """Write a thread, tool output included, to standard output, with its secrets masked."""
    from backscroll.export.document import Export, save, write

    with opened(no_scan) as library:
        document = Export(library, library.thread(name), masked=not no_mask)
        parts = (document.failure if failure else document.transcript)(
            "json" if as_json else format
        )
        if output:
            save(parts, output)
        else:
            write(parts, sys.stdout.buffer)
