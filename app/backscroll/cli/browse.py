"""`scan`, `list` and `search`."""

import os
import re
import shutil
import sys
import time
from collections.abc import Sequence
from itertools import islice

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, scan_with_progress
from backscroll.cli.output import plain, print_json, warn
from backscroll.library.library import Library
from backscroll.sharing.contract import thread_json
from backscroll_scanner.index.query import Query, parse
from backscroll_scanner.index.search import Hit
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of, project_id
from backscroll_scanner.scan.repositories import Repositories

_SHOWN_BY_DEFAULT = 50
_TAKES_A_QUERY = {"ignore_unknown_options": True}  # it may begin with `-word`

_all_flag = flag("--all", "everything", help="Include spawned and archived threads.")
_limit_option = click.option("--limit", type=click.IntRange(0), help="Show this many at most.")
_here_flag = flag("--here", help="Keep to the working folder's repository.")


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


@click.command("list", context_settings=_TAKES_A_QUERY)
@click.argument("query", nargs=-1)
@_all_flag
@_limit_option
@_here_flag
@json_flag
@no_scan_flag
def list_threads(
    query: Sequence[str],
    everything: bool,
    limit: int | None,
    here: bool,
    as_json: bool,
    no_scan: bool,
) -> None:
    """List threads, newest first."""
    with opened(no_scan) as library:
        hits = _first_hits(library, query, everything, limit, here, as_json, spawned=False)
    if as_json:
        print_json([thread_json(hit.thread) for hit in hits])
    else:
        _print_rows(hits, snippets=False)


@click.command(context_settings=_TAKES_A_QUERY)
@click.argument("query", nargs=-1, required=True)
@_all_flag
@_limit_option
@_here_flag
@json_flag
@no_scan_flag
def search(
    query: Sequence[str],
    everything: bool,
    limit: int | None,
    here: bool,
    as_json: bool,
    no_scan: bool,
) -> None:
    """Find threads by branch or by any word, with snippets."""
    with opened(no_scan) as library:
        hits = _first_hits(library, query, everything, limit, here, as_json, spawned=True)
    if as_json:
        print_json([thread_json(hit.thread) | {"snippet": hit.snippet} for hit in hits])
    else:
        _print_rows(hits, snippets=True)


def _parsed(words: Sequence[str]) -> Query:
    for word in words:
        if re.fullmatch(r"--[a-z][\w=-]*", word) and "--" not in sys.argv:
            raise click.UsageError(f"No such option: {word}. To search for it, write '\"{word}\"'.")
    return parse(" ".join(words))


def _first_hits(
    library: Library,
    words: Sequence[str],
    everything: bool,
    limit: int | None,
    here: bool,
    as_json: bool,
    *,
    spawned: bool,
) -> list[Hit]:
    query = _parsed(words)
    threads = library.select(query, everything=everything, spawned=spawned).threads
    hits = library.search(_within_this_project(threads) if here else threads, query.words)
    if limit is not None or as_json or not sys.stdout.isatty():
        return list(islice(hits, limit and min(limit, len(threads))))
    shown = list(islice(hits, _SHOWN_BY_DEFAULT))
    if next(hits, None):
        warn(f"These are the newest {_SHOWN_BY_DEFAULT}; --limit shows more.")
    return shown


def _within_this_project(threads: list[Thread]) -> list[Thread]:
    checkout = Repositories().checkout_of(folder := os.getcwd())
    tops = (checkout.repository, checkout.worktree) if checkout else (folder,)
    project = project_id(checkout.remote_url if checkout else None, tops[0])
    inside = tuple(os.path.join(top, "") for top in tops)

    def belongs(thread: Thread) -> bool:
        if thread.remote_url and project_id(thread.remote_url, None) == project:
            return True
        if thread.host is not None or not thread.cwd:
            return False
        if checkout and thread.repository:
            return thread.repository == checkout.repository
        return os.path.join(thread.cwd, "").startswith(inside)

    return list(filter(belongs, threads))


def _print_rows(hits: list[Hit], *, snippets: bool) -> None:
    if not hits:
        warn("No thread matches.")
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for hit in hits:
        thread = hit.thread
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(thread.updated_at))
        lines = [f"{when}  {thread.title}", f"    {' · '.join(_details(thread))}"]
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
    host = f"{thread.host or 'source'} (offline)" if thread.offline else thread.host
    details = (thread.id, thread.agent, place_of(thread), branch, host, state)
    return list(dict.fromkeys(filter(None, details)))
