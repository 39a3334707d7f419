"""Puts the commands together."""

import io
import logging
import sys
from contextlib import suppress
from functools import partial

import click

from backscroll.cli import (
    browse,
    doctor,
    export,
    keeping,
    launcher,
    organise,
    provenance,
    resume,
    serve,
    show,
    source,
    usage,
)
from backscroll.cli.output import warn
from backscroll.errors import UserError
from backscroll_scanner.index.store import IndexDamaged, IndexTrouble

_COMMANDS = (
    browse.scan,
    browse.list_threads,
    browse.search,
    show.show,
    provenance.branch,
    provenance.changes,
    provenance.blame,
    usage.usage,
    resume.resume,
    doctor.doctor,
    source.commands,
    organise.star,
    organise.rename,
    organise.tag,
    organise.dismiss,
    keeping.keep,
    keeping.restore,
    export.export,
    serve.mcp,
    launcher.install_launcher,
    launcher.completion,
)


@click.group(commands=_COMMANDS)
@click.version_option(package_name="backscroll", message="%(prog)s %(version)s")
def backscroll() -> None:
    """Find, read and resume your conversations with coding agents.

    Without a command, it opens the window. THREAD is a key, an id, or the start of an id.
    """


def run_command() -> None:
    output = sys.stdout or io.StringIO()  # there is none under pythonw, or after `>&-`
    if sys.platform == "win32":  # where a pipe would get the ANSI code page, and lose most scripts
        for stream in (sys.stdin, output, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(errors="replace")
    run = partial(backscroll.main, prog_name="backscroll", windows_expand_args=False)
    try:
        try:
            run()
        except IndexDamaged as error:
            warn(str(error))
            sys.argv = [argument for argument in sys.argv if argument != "--no-scan"]
            run()
        finally:
            output.flush()
    except (UserError, IndexTrouble, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            warn(str(error))
        with suppress(OSError):  # or Python tries the same write at exit, and changes the status
            output.close()
        sys.exit(1)
    except Exception:
        logging.getLogger(__name__).exception("A command failed")
        raise
