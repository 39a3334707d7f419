"""`star`, `rename`, `tag` and `dismiss`."""

from collections.abc import Sequence

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import answer, plain, print_json, warn
from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.sharing.contract import thread_json

_OFFLINE = "It is copied when its host is back."
_NO_FILES = "No copy of it is kept, since it is empty or lies in its agent's shared database."


@click.command()
@thread_argument
@flag("--remove", "--off", "remove", help="Take the star away. Its copy stays.")
@json_flag
@no_scan_flag
def star(name: str, remove: bool, as_json: bool, no_scan: bool) -> None:
    """Star a thread, which also keeps a copy of it."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        library.keeper.star(thread, not remove)
        try:
            if not remove and not library.keeper.keep_if_possible(thread):
                warn(_OFFLINE if thread.offline else _NO_FILES)
        except UserError as error:
            warn(f"It is starred, but its copy could not be made yet. {error}")
        _report("Unstarred" if remove else "Starred", library, thread.key, as_json)


@click.command()
@thread_argument
@click.argument("title", metavar="NAME")
@json_flag
@no_scan_flag
def rename(name: str, title: str, as_json: bool, no_scan: bool) -> None:
    """Name a thread. An empty name brings the agent's title back."""
    with opened(no_scan) as library:
        key = library.thread(name).key
        library.marks.change(key, name=title)
        _report("Renamed", library, key, as_json)


@click.command()
@thread_argument
@click.argument("tags", metavar="[TAG]...", nargs=-1)
@flag("--remove", help="Take these tags away.")
@json_flag
@no_scan_flag
def tag(name: str, tags: Sequence[str], remove: bool, as_json: bool, no_scan: bool) -> None:
    """Add tags to a thread, and print all that it has."""
    with opened(no_scan) as library:
        key = library.thread(name).key
        if tags and remove:
            library.marks.retag(key, remove=tags)
        elif tags:
            library.marks.retag(key, add=tags)
        thread = library.thread(key)
    if as_json:
        print_json(thread_json(thread, library.prices))
    elif thread.tags:
        print(plain(" ".join(thread.tags)))


@click.command()
@thread_argument
@flag("--undo", help="Have it ask for attention again.")
@json_flag
@no_scan_flag
def dismiss(name: str, undo: bool, as_json: bool, no_scan: bool) -> None:
    """Mark a failure as dealt with. That holds until its thread goes on."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        if thread.cause is None and not undo:
            raise UserError("This thread's last turn did not fail, so there is nothing to dismiss.")
        library.marks.change(thread.key, dismissed_at=None if undo else thread.updated_at)
        _report("No longer dismissed" if undo else "Dismissed", library, thread.key, as_json)


def _report(deed: str, library: Library, key: str, as_json: bool) -> None:
    thread = library.thread(key)
    answer(as_json, thread_json(thread, library.prices), f"{deed}: {thread.title}")
