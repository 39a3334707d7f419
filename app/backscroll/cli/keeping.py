"""`keep` and `restore`."""

import sys
import time
from typing import Annotated

import typer

from backscroll import settings
from backscroll.cli.common import AsJson, NoScan, ThreadName, opened
from backscroll.cli.output import plain, print_json, warn
from backscroll.contract import Json
from backscroll.errors import UserError
from backscroll.keeping import retention, wording
from backscroll.library import Library
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.kept import Copy


def keep(
    name: Annotated[
        str | None, typer.Argument(metavar="[THREAD]", help="Without one, list the copies.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="Keep every thread of this agent, from now on.")
    ] = None,
    stop: Annotated[
        bool, typer.Option("--stop", help="With --agent: copy no more of its threads.")
    ] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Delete the copy for good.")] = False,
    as_json: AsJson = False,
    no_scan: NoScan = False,
) -> None:
    """Keep a copy of a thread, which outlives the agent's own files."""
    if agent is not None and (name is not None or agent not in READERS):
        problem = f"give one of {', '.join(READERS)}, and no thread"
        raise typer.BadParameter(problem, param_hint="--agent")
    if stop and agent is None:
        raise typer.BadParameter("it needs --agent", param_hint="--stop")
    if forget and name is None:
        raise typer.BadParameter("it needs a thread", param_hint="--forget")
    with opened(no_scan) as library:
        if agent:
            _choose_agent(library, agent, wanted=not stop)
        if name is None:
            _list_copies(library, as_json)
        elif forget:
            _forget(library, name, as_json)
        else:
            copy = library.keeper.keep(library.thread(name))
            _say(as_json, _copy_json(copy), wording.kept_message(copy))


def restore(name: ThreadName, as_json: AsJson = False, no_scan: NoScan = False) -> None:
    """Put a kept thread's files back, so that its agent can resume it. Nothing is written over."""
    from backscroll.keeping import restoring

    with opened(no_scan) as library:
        thread = library.thread(name)
        written = restoring.restore(library, thread)
        lines = "\n".join(f"Restored {path}" for path in written)
        _say(as_json, {"key": thread.key, "host": thread.host, "files": written}, lines)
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
    _say(as_json, {"key": key, "forgotten": True}, "The copy is forgotten.")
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
    _say(as_json, rows, "\n".join([*lines, wording.space_used(copies)]))
    kept_keys = {copy.key for copy in copies}
    if risks := retention.risks(threads.values(), kept_keys, time.time()):
        sys.stdout.flush()
        warn(f"{retention.warning(risks)} To keep them: backscroll keep --agent {risks[0].agent}")


def _copy_json(copy: Copy) -> Json:
    return {"key": copy.key, "bytes": copy.packed_size, "files": [file.path for file in copy.files]}


def _say(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        print(plain(text))
