"""The command line."""

import os
import sys

from backscroll.errors import UserError
from backscroll_scanner.children import run_if_child
from backscroll_scanner.scan import spawn

_SCANNING = (
    ["list"],
    ["search"],
    ["show"],
    ["scan"],
    ["branch"],
    ["changes"],
    ["blame"],
    ["usage"],
)


def main() -> None:
    """Each face imports only its own libraries, since both are judged by how fast they start."""
    run_if_child()
    arguments = sys.argv[1:]
    opens_window = not arguments and "_BACKSCROLL_COMPLETE" not in os.environ
    if opens_window or (arguments[:1] in _SCANNING and "--no-scan" not in arguments):
        spawn.start_one_early()

    from backscroll.storage import logs

    logs.start()
    if opens_window:
        from backscroll.ui.app import run

        try:
            sys.exit(run())
        except UserError as error:
            sys.exit(str(error))

    from backscroll.cli.app import run_command

    run_command()
