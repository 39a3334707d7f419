"""What the commands share."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Literal

import click

from backscroll.cli.output import warn
from backscroll.library.library import Library
from backscroll_scanner import limits
from backscroll_scanner.index.store import IndexTrouble
from backscroll_scanner.scan.status import ScanStatus

if TYPE_CHECKING:
    from rich.progress import Progress

Approvals = Literal["ask", "all", "none"]

flag = partial(click.option, is_flag=True)
json_flag = flag("--json", "as_json", help="Print one JSON value.")
no_scan_flag = flag("--no-scan", help="Answer from the index as it is.")
thread_argument = click.argument("name", metavar="THREAD")

_WORTH_A_BAR = 8 * limits.MIB


@contextmanager
def opened(no_scan: bool) -> Iterator[Library]:
    with Library() as library:
        if library.settings_trouble:
            warn(library.settings_trouble)
        if not no_scan:
            try:
                scan_with_progress(library)
            except IndexTrouble as error:
                if not library.threads():
                    raise
                warn(f"{error} The answer may be out of date.")
        yield library
        if library.marks_trouble:
            warn(library.marks_trouble)


def scan_with_progress(library: Library) -> None:
    with ExitStack() as stack:
        bars: list[Progress] = []

        def show(status: ScanStatus) -> None:
            if status.total_bytes >= _WORTH_A_BAR:
                if not bars:
                    bars.append(stack.enter_context(_progress_bar()))
                task = bars[0].task_ids[0]
                bars[0].update(task, completed=status.done_bytes, total=status.total_bytes)

        warnings = library.scan(show if sys.stderr.isatty() else None)
    for warning in warnings:
        warn(warning)


def _progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Indexing", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("")
    return bar
