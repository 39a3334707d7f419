"""`mcp`."""

from backscroll.cli.common import NoScan, opened


def mcp(no_scan: NoScan = False) -> None:
    """Serve search and reading to agents, over stdio: read-only, paged and masked."""
    from backscroll.mcp_server import build

    # The client's greeting must not wait for a scan, so the tools scan when they are called.
    with opened(no_scan=True) as library:
        build(library, scan=not no_scan).run()
