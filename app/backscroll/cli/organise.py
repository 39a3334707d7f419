"""`star`, `rename`, `tag` and `dismiss`."""

from typing import Annotated

import typer

from backscroll.cli.common import AsJson, NoScan, ThreadName, opened
from backscroll.cli.output import plain, print_json, warn
from backscroll.contract import thread_json
from backscroll.errors import UserError
from backscroll_scanner.model import Thread

_OFFLINE = "It is copied when its host is back."
_NO_FILES = "No copy of it is kept, since it is empty or lies in its agent's shared database."


def star(
    name: ThreadName,
    remove: Annotated[
        bool, typer.Option("--remove", "--off", help="Take the star away. Its copy stays.")
    ] = False,
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Star a thread, which also keeps a copy of it."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        library.keeper.star(thread, not remove)
        try:
            if not remove and not library.keeper.keep_if_possible(thread):
                warn(_OFFLINE if thread.offline else _NO_FILES)
        except UserError as error:
            warn(f"It is starred, but its copy could not be made yet. {error}")
        _report("Unstarred" if remove else "Starred", library.thread(thread.key), as_json)


def rename(
    name: ThreadName,
    title: Annotated[
        str, typer.Argument(metavar="NAME", help="An empty one brings back the agent's title.")
    ],
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Give a thread a name. The agent's own files are not changed."""
    with opened(no_scan) as library:
        key = library.thread(name).key
        library.marks.change(key, name=title)
        _report("Renamed", library.thread(key), as_json)


def tag(
    name: ThreadName,
    tags: Annotated[list[str] | None, typer.Argument(metavar="[TAG]...")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take these tags away.")] = False,
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Add tags to a thread, and print all that it has."""
    with opened(no_scan) as library:
        key = library.thread(name).key
        if tags and remove:
            library.marks.retag(key, remove=tags)
        elif tags:
            library.marks.retag(key, add=tags)
        thread = library.thread(key)
    if as_json:
        print_json(thread_json(thread))
    elif thread.tags:
        print(plain(" ".join(thread.tags)))


def dismiss(
    name: ThreadName,
    undo: Annotated[bool, typer.Option("--undo", help="Have it ask for attention again.")] = False,
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Mark a thread's failure as dealt with, until the thread goes on."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        if thread.cause is None and not undo:
            raise UserError("This thread's last turn did not fail, so there is nothing to dismiss.")
        library.marks.change(thread.key, dismissed_at=None if undo else thread.updated_at)
        _report("No longer dismissed" if undo else "Dismissed", library.thread(thread.key), as_json)


def _report(deed: str, thread: Thread, as_json: bool) -> None:
    if as_json:
        print_json(thread_json(thread))
    else:
        print(plain(f"{deed}: {thread.title}"))
