"""`source`: add, list and remove folders of histories, here and on other machines."""

import click

from backscroll.cli.common import json_flag, no_scan_flag, opened
from backscroll.cli.output import answer, plain, print_json
from backscroll.sharing.contract import Json, iso_time
from backscroll_scanner.sources.source import Source

_address_argument = click.argument("address", metavar="PATH|HOST:[PATH]")


@click.group("source")
def commands() -> None:
    """Add, list and remove sources of threads."""


@commands.command()
@_address_argument
@click.option("--host", metavar="ALIAS", help="The ssh host that a folder belongs to.")
@click.option("--remote-path", metavar="PATH", help="What that host calls the folder.")
@json_flag
def add(address: str, host: str | None, remote_path: str | None, as_json: bool) -> None:
    """Add a home folder or one agent's folder: here, mounted, or on an ssh host."""
    from backscroll.library import sources

    source = sources.add(address, host, remote_path)
    answer(as_json, _source_json(source), f"Added {source.name} ({sources.kind_of(source)}).")


@commands.command("list")
@json_flag
@no_scan_flag
def list_sources(as_json: bool, no_scan: bool) -> None:
    """Show each source, its state and when it was last seen."""
    from backscroll.library import sources

    with opened(no_scan) as library:
        states = library.sources()
    rows = [
        _source_json(state.source)
        | {
            "state": sources.state_of(state),
            "offline": bool(state.offline),
            "reason": state.offline or state.notice,
            "last_seen": iso_time(state.last_seen),
        }
        for state in states
    ]
    if as_json:
        print_json(rows)
        return
    for state, row in zip(states, rows, strict=True):
        seen = f"last seen {row['last_seen']}" if row["last_seen"] else "never seen"
        print(plain(f"{row['name']} ({sources.kind_of(state.source)}): {row['state']}, {seen}"))
        if row["reason"]:
            print(plain(f"  {row['reason']}"))


@commands.command()
@_address_argument
@json_flag
def remove(address: str, as_json: bool) -> None:
    """Stop reading a source. Its files are not touched."""
    from backscroll.library import sources

    source = sources.remove(address)
    answer(as_json, _source_json(source), f"Removed {source.name}.")


def _source_json(source: Source) -> Json:
    return {
        "name": source.name,
        "path": source.path,
        "access": source.access,
        "host": source.host,
        "remote_path": source.host and (source.remote_path or source.path),
    }
