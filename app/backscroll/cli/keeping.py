"""`keep` and `restore`."""

import sys
import time
from pathlib import Path

import click

from backscroll.cli.common import flag, json_flag, no_scan_flag, opened, thread_argument
from backscroll.cli.output import answer, warn
from backscroll.errors import UserError
from backscroll.keeping import retention, wording
from backscroll.library.library import Library
from backscroll.sharing.contract import Json, iso_time
from backscroll.storage import settings
from backscroll.text import moment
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
@flag("--versions", help="List the other versions of its files that the copy holds.")
@flag("--accept", help="Follow an original that has diverged. What the copy held stays a version.")
@flag("--forget-earlier", help="Delete the earlier versions for good.")
@json_flag
@no_scan_flag
def keep(
    name: str | None, agent: str | None, stop: bool, as_json: bool, no_scan: bool, **deeds: bool
) -> None:
    """Keep a copy that outlives the agent's files. Without a thread, list the copies."""
    if agent is not None and name is not None:
        raise click.BadParameter("it takes no thread", param_hint="--agent")
    if stop and agent is None:
        raise click.BadParameter("it needs --agent", param_hint="--stop")
    chosen = [f"--{deed.replace('_', '-')}" for deed, wanted in deeds.items() if wanted]
    if chosen and name is None:
        raise click.BadParameter("it needs a thread", param_hint=chosen[0])
    if chosen[1:]:
        raise click.BadParameter(f"it does not go with {chosen[1]}", param_hint=chosen[0])
    with opened(no_scan) as library:
        if agent:
            _choose_agent(library, agent, wanted=not stop)
        if name is None:
            _list_copies(library, as_json)
        elif deeds["forget"]:
            _forget(library, name, as_json)
        elif deeds["versions"]:
            _list_versions(library, name, as_json)
        else:
            if deeds["accept"]:
                copy = library.keeper.accept(_key_of(library, name))
            elif deeds["forget_earlier"]:
                copy = library.keeper.forget_earlier(_key_of(library, name))
            else:
                copy = library.keeper.keep(library.thread(name))
            answer(as_json, _copy_json(copy), wording.kept_message(copy))
            if chosen and not no_scan:
                library.scan()  # so that the index follows, and the copy goes on


@click.command()
@thread_argument
@click.option(
    "--version", type=int, metavar="N", help="Take this one of `keep THREAD --versions` instead."
)
@flag("--replace", "set_aside", help="Move an original that has diverged aside first.")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write into this folder, and leave the agent's alone.",
)
@json_flag
@no_scan_flag
def restore(
    name: str,
    version: int | None,
    set_aside: bool,
    folder: Path | None,
    as_json: bool,
    no_scan: bool,
) -> None:
    """Put a kept thread's files back. Nothing is written over, and its agent can resume it."""
    if set_aside and folder:
        raise click.BadParameter("it does not go with --to", param_hint="--replace")
    with opened(no_scan) as library:
        if folder:
            key, host = _key_of(library, name), None
            restored = library.keeper.unpack(key, folder, version=version)
        else:
            thread = library.thread(name)
            key, host = thread.key, thread.host
            restored = library.keeper.restore(thread, version=version, set_aside=set_aside)
        fields = {"key": key, "host": host, "files": restored.files, "warnings": restored.warnings}
        answer(as_json, fields, "\n".join(f"Restored {path}" for path in restored.files))
        for warning in restored.warnings:
            warn(warning)
        if not no_scan:
            library.scan()


def _choose_agent(library: Library, agent: str, *, wanted: bool) -> None:
    others = [each for each in library.settings.keep.agents if each != agent]
    settings.change(("keep", "agents"), others + [agent] * wanted)
    library.reload_settings()
    if trouble := library.keeper.refresh():
        raise UserError(trouble)


def _key_of(library: Library, name: str) -> str:
    """A copy that no longer reads as a thread can still be named by its key."""
    return name if name in library.keeper.store.keys_with_copies() else library.thread(name).key


def _list_versions(library: Library, name: str, as_json: bool) -> None:
    if (copy := library.keeper.store.copy(_key_of(library, name))) is None:
        raise UserError("No copy of this thread is kept.")
    rows, lines = [], []
    for number, file in enumerate(copy.versions, 1):
        is_diverged = number > len(copy.earlier)
        fields = {"version": number, "path": file.path, "bytes": file.size}
        rows.append(fields | {"modified_at": iso_time(file.mtime), "diverged": is_diverged})
        size = wording.size_in_words(file.size)
        note = "  (the original, as last seen)" * is_diverged
        lines.append(f"{number:>4}  {moment(file.mtime)}{size:>10}  {file.path}{note}")
    answer(as_json, rows, "\n".join(lines) or "The copy holds no other versions.")


def _forget(library: Library, name: str, as_json: bool) -> None:
    key = _key_of(library, name)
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
        notes = "  (original gone)" * is_gone + "  (diverged)" * bool(copy.diverged)
        lines.append(f"{copy.key:28}{size:>9}  {title}{notes}")
    answer(as_json, rows, "\n".join([*lines, wording.space_used(copies)]))
    kept_keys = {copy.key for copy in copies}
    if risks := retention.risks(threads.values(), kept_keys, time.time()):
        sys.stdout.flush()
        warn(f"{retention.warning(risks)} To keep them: backscroll keep --agent {risks[0].agent}")


def _copy_json(copy: Copy) -> Json:
    return {
        "key": copy.key,
        "bytes": copy.packed_size,
        "files": [file.path for file in copy.files],
        "diverged": [file.path for file in copy.diverged],
        "versions": len(copy.versions),
    }
