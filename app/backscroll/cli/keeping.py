"""`keep` and `restore`."""

import sys
import time

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import answer, warn
from backscroll.errors import UserError
from backscroll.keeping import retention, wording
from backscroll.library.library import Library
from backscroll.sharing.contract import Json
from backscroll.storage import settings
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy


@click.command()
@click.argument("name", metavar="[THREAD]", required=False)
@click.option(
    "--agent",
    type=click.Choice(list(READERS)),
    metavar="AGENT",
    help="Keep every thread of this agent, from now on.",
)
@flag("--stop", help="With --agent: copy no more of its threads.")
@flag("--forget", help="Delete the copy for good.")
@json_flag
@no_scan_flag
def keep(
    name: str | None, agent: str | None, stop: bool, forget: bool, as_json: bool, no_scan: bool
) -> None:
    """Keep a copy that outlives the agent's files. Without a thread, list the copies."""
    if agent is not None and name is not None:
        raise click.BadParameter("it takes no thread", param_hint="--agent")
    if stop and agent is None:
        raise click.BadParameter("it needs --agent", param_hint="--stop")
    if forget and name is None:
        raise click.BadParameter("it needs a thread", param_hint="--forget")
    with opened(no_scan) as library:
        if agent:
            _choose_agent(library, agent, wanted=not stop)
        if name is None:
            _list_copies(library, as_json)
        elif forget:
            _forget(library, name, as_json)
        else:
            copy = library.keeper.keep(library.thread(name))
            answer(as_json, _copy_json(copy), wording.kept_message(copy))


@click.command()
@thread_argument
@json_flag
@no_scan_flag
def restore(name: str, as_json: bool, no_scan: bool) -> None:
    """Put a kept thread's files back. Nothing is written over, and its agent can resume it."""
    with opened(no_scan) as library:
        thread = library.thread(name)
        written = library.keeper.restore(thread)
        lines = "\n".join(f"Restored {path}" for path in written)
        answer(as_json, {"key": thread.key, "host": thread.host, "files": written}, lines)
        if not no_scan:
            library.scan()


def _choose_agent(library: Library, agent: str, *, wanted: bool) -> None:
    others = [each for each in library.settings.keep.agents if each != agent]
    settings.change(("keep", "agents"), others + [agent] * wanted)
    library.reload_settings()
    if trouble := library.keeper.refresh():
        raise UserError(trouble)


def _forget(library: Library, name: str, as_json: bool) -> None:
    # A copy that no longer reads as a thread can still be named by its key.
    key = name if name in library.keeper.store.keys_with_copies() else library.thread(name).key
    library.keeper.forget(key)
    answer(as_json, {"key": key, "forgotten": True}, "The copy is forgotten.")
    library.scan()  # so that its text leaves the index too


def _list_copies(library: Library, as_json: bool) -> None:
    copies = library.keeper.store.copies(warn)
    threads = {thread.key: thread for thread in library.threads()}
    rows, lines = [], []
    for copy in copies:
        thread = threads.get(copy.key)
        title, is_gone = (thread.title, thread.kept) if thread else (copy.title, True)
        rows.append(_copy_json(copy) | {"title": title, "original_gone": is_gone})
        size = wording.size_in_words(copy.packed_size)
        lines.append(f"{copy.key:28}{size:>9}  {title}{'  (original gone)' * is_gone}")
    answer(as_json, rows, "\n".join([*lines, wording.space_used(copies)]))
    kept_keys = {copy.key for copy in copies}
    if risks := retention.risks(threads.values(), kept_keys, time.time()):
        sys.stdout.flush()
        warn(f"{retention.warning(risks)} To keep them: backscroll keep --agent {risks[0].agent}")


def _copy_json(copy: Copy) -> Json:
    return {"key": copy.key, "bytes": copy.packed_size, "files": [file.path for file in copy.files]}
