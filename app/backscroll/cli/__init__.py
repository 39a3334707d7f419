"""The command line."""

import os
import sys

from backscroll import logs
from backscroll.errors import UserError
from backscroll_scanner.children import run_if_child


def main() -> None:
    """Each face imports only its own libraries, since both are judged by how fast they start."""
    run_if_child()
    logs.start()
    if len(sys.argv) == 1 and "_BACKSCROLL_COMPLETE" not in os.environ:
        from backscroll.ui.app import run

        try:
            sys.exit(run())
        except UserError as error:
            sys.exit(str(error))

    from backscroll.cli.app import run_command

    run_command()
