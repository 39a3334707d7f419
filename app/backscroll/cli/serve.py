"""`mcp`."""

import click

from backscroll.cli.common import no_scan_flag, opened


@click.command()
@no_scan_flag
def mcp(no_scan: bool) -> None:
    """Serve search and reading to agents. It is over stdio, read-only, paged and masked."""
    from backscroll.sharing.mcp_server import build

    # The client's greeting must not wait for a scan, so the tools scan when they are called.
    with opened(no_scan=True) as library:
        build(library, scan=not no_scan).run()
