"""`usage`: tokens and their cost."""

from collections.abc import Sequence

import click

from backscroll.cli.browse import QueryCommand
from backscroll.cli.common import json_flag, no_scan_flag, opened
from backscroll.cli.output import plain, print_json, warn
from backscroll.library.prices import NOT_A_BILL
from backscroll.library.usage import Facet, Tally, tallies
from backscroll_scanner.index.query import parse


@click.command(cls=QueryCommand)
@click.argument("query", nargs=-1)
@click.option(
    "--by", type=click.Choice([facet.value for facet in Facet]), default="day", show_default=True
)
@json_flag
@no_scan_flag
def usage(query: Sequence[str], by: str, as_json: bool, no_scan: bool) -> None:
    """Add up the tokens and the cost of all threads, or of those that match."""
    from backscroll.sharing.provenance_json import tally_json

    with opened(no_scan) as library:
        hits = library.find(parse(" ".join(query)), reach="all").hits(library.threads())
        rows, total = tallies([hit.thread for hit in hits], library.prices, Facet(by))
    if as_json:
        print_json([tally_json(row) for row in rows])
        return
    click.secho(f"{'Tokens':>15} {'Cost':>12} {'Threads':>8}  {by.capitalize()}", bold=True)
    for row in rows:
        print(_line(row))
    click.secho(_line(total), bold=True)
    warn(f"{NOT_A_BILL} {total.cost.omission}".strip())


def _line(row: Tally) -> str:
    return plain(
        f"{row.tokens:>15,} {str(row.cost) or 'unknown':>12} {row.threads:>8,}  {row.label}"
    )
