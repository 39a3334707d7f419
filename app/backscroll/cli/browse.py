"""`scan`, `list` and `search`."""

import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import islice
from typing import Any

import click
from msgspec import Struct

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, scan_with_progress
from backscroll.cli.output import plain, print_json, warn
from backscroll.library.finding import Order, Reach
from backscroll.library.library import Library
from backscroll.library.prices import Prices
from backscroll.library.selection import within_project_of
from backscroll.sharing.contract import Json, thread_json
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of

_SHOWN_BY_DEFAULT = 50


@click.command()
@json_flag
def scan(as_json: bool) -> None:
    """Bring the index up to date."""
    with opened(no_scan=True) as library:
        scan_with_progress(library)
        threads, problems = len(library.threads()), len(library.problems())
    if as_json:
        print_json({"threads": threads, "problems": problems})
        return
    print(f"{threads:,} threads are indexed.")
    if problems:
        warn("Some input could not be read; `backscroll doctor` says which.")


class QueryCommand(click.Command):
    """Its query may begin with `-word`, yet a mistyped option must not become one."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_literal = "--" in args or "--best" in args  # which takes pasted commands
        rest = super().parse_args(ctx, args)
        for word in () if is_literal else ctx.params["query"] or ():
            if re.fullmatch(r"--[a-z][\w=-]*", word):
                hint = f"To search for it, write '\"{word}\"'."
                raise click.UsageError(f"No such option: {word}. {hint}", ctx)
        return rest


def _query_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `_Request`, and give them to the command as one value."""

    @flag("--all", "everything", help="Include spawned and archived threads.")
    @click.option("--limit", type=click.IntRange(0), help="Show this many at most.")
    @flag("--here", help="Keep to the working folder's repository.")
    @json_flag
    @no_scan_flag
    @wraps(command)
    def gather(**options: Any) -> None:
        command(_Request(**options))

    return gather


class _Request(Struct, frozen=True):
    query: Sequence[str]
    everything: bool
    limit: int | None
    here: bool
    as_json: bool
    no_scan: bool
    best: bool = False


@click.command("list", cls=QueryCommand)
@click.argument("query", nargs=-1)
@_query_options
def list_threads(request: _Request) -> None:
    """List threads, newest first."""
    with opened(request.no_scan) as library:
        hits = _first_hits(library, request, "listed")
    if request.as_json:
        print_json([thread_json(hit.thread, library.prices) for hit in hits])
    else:
        _print_rows(hits, snippets=False)


@click.command(cls=QueryCommand)
@click.argument("query", nargs=-1, required=True)
@flag("--best", help="Best match first, with close matches too.")
@_query_options
def search(request: _Request) -> None:
    """Find threads by branch or by any word, with snippets."""
    with opened(request.no_scan) as library:
        hits = _first_hits(library, request, "spawned")
    if request.as_json:
        print_json([_hit_json(hit, library.prices, best=request.best) for hit in hits])
    else:
        _print_rows(hits, snippets=True)


def _hit_json(hit: Hit, prices: Prices, *, best: bool) -> Json:
    closeness = {"exact": hit.exact, "taken_for": dict(hit.taken_for)} if best else {}
    return thread_json(hit.thread, prices) | {"snippet": hit.snippet} | closeness


def _first_hits(library: Library, request: _Request, reach: Reach) -> list[Hit]:
    query, limit = parse(" ".join(request.query)), request.limit
    threads = library.threads()
    if request.here:
        threads = within_project_of(os.getcwd(), threads)
    order: Order = "best" if request.best else "newest"
    hits = library.find(query, order, "all" if request.everything else reach).hits(threads)
    if limit is not None or request.as_json or not sys.stdout.isatty():
        return list(islice(hits, limit and min(limit, len(threads))))
    shown = list(islice(hits, _SHOWN_BY_DEFAULT))
    if next(hits, None):
        warn(f"These are the {order} {_SHOWN_BY_DEFAULT}; --limit shows more.")
    return shown


def _print_rows(hits: list[Hit], *, snippets: bool) -> None:
    if not hits:
        warn("No thread matches.")
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for hit in hits:
        thread = hit.thread
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(thread.updated_at))
        lines = [f"{when}  {thread.title}", f"    {' · '.join(_details(thread))}"]
        if not hit.exact:
            taken = (f"“{found}” for “{typed}”" for typed, found in hit.taken_for)
            lines[1] += f" · close match: {', '.join(taken) or 'most of the words'}"
        if snippets and hit.snippet:
            lines.append(f"    {hit.snippet}")
        first, second, *rest = (plain(" ".join(line.split("\n"))) for line in lines)
        click.secho(first[:width], bold=True)
        click.secho(second, dim=True)
        for line in rest:
            print(line[:width])


def _details(thread: Thread) -> list[str]:
    branch = f"{thread.inferred_branch} (inferred)" if thread.inferred_branch else thread.branch
    state = "running" if thread.state is State.RUNNING else thread.cause and thread.cause.label
    state = f"needs you: {thread.asks or thread.waiting}" if thread.waiting else state
    host = f"{thread.host or 'source'} (offline)" if thread.offline else thread.host
    details = (thread.id, thread.agent, place_of(thread), branch, host, state)
    return list(dict.fromkeys(filter(None, details)))
