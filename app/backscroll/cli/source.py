"""`source`: add, list and remove folders of histories, here and on other machines."""

from typing import Annotated

import typer

from backscroll.cli.common import AsJson, NoScan, opened
from backscroll.cli.output import plain, print_json
from backscroll.contract import Json, iso_time
from backscroll_scanner.sources.source import Source

app = typer.Typer(help="Add, list and remove sources of threads.", rich_markup_mode=None)

Address = Annotated[
    str,
    typer.Argument(
        metavar="PATH|HOST:[PATH]",
        help="A home folder or one agent's folder: here, mounted, or on an ssh host.",
    ),
]


@app.command()
def add(
    address: Address,
    host: Annotated[
        str | None, typer.Option(metavar="ALIAS", help="The ssh host that a folder belongs to.")
    ] = None,
    remote_path: Annotated[
        str | None, typer.Option(metavar="PATH", help="What that host calls the folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a folder, or read a host by SFTP."""
    from backscroll import sources

    source = sources.add(address, host, remote_path)
    if as_json:
        print_json(_source_json(source))
    else:
        print(plain(f"Added {source.name} ({sources.kind_of(source)})."))


@app.command("list")
def list_sources(no_scan: NoScan = False, as_json: AsJson = False) -> None:
    """Show each source, its state and when it was last seen."""
    from backscroll import sources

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


@app.command()
def remove(address: Address, as_json: AsJson = False) -> None:
    """Stop reading a source. Its files are not touched."""
    from backscroll import sources

    source = sources.remove(address)
    if as_json:
        print_json(_source_json(source))
    else:
        print(plain(f"Removed {source.name}."))


def _source_json(source: Source) -> Json:
    return {
        "name": source.name,
        "path": source.path,
        "access": source.access,
        "host": source.host,
        "remote_path": source.host and (source.remote_path or source.path),
    }
