"""Adds and removes the user's sources, which are stored in the settings."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from backscroll.errors import UserError
from backscroll.storage import atomic, folders, settings
from backscroll_scanner.sources.files import Unreachable, slashed
from backscroll_scanner.sources.inspection import inspect
from backscroll_scanner.sources.source import Access, Source, SourceState
from backscroll_scanner.sources.ssh import split_address

_LONGEST_NAME = 4096


def add(address: str, host: str | None = None, remote_path: str | None = None) -> Source:
    """Add `PATH` or `HOST:[PATH]`, or change the source that has that name already."""
    draft = _draft(address, host, remote_path)
    try:
        source = inspect(draft)
    except Unreachable as error:
        raise UserError(f"{address} was not added: {error}") from error
    if _is_home(draft) or _is_home(source):
        if host:
            raise UserError("Your home folder is on this machine, so it cannot have a host.")
        return source
    _change(lambda sources: {**_by_name(sources), source.name: source})
    return source


def remove(address: str) -> Source:
    """Its threads leave the index with the next scan. Its files are not touched."""
    name = (source := _find(address, settings.load().sources)).name
    _change(lambda sources: _by_name([each for each in sources if each.name != name]))
    return source


def state_of(state: SourceState) -> str:
    return "offline" if state.offline else "online" if state.last_seen else "not scanned"


def kind_of(source: Source) -> str:
    """Say in a few words how a source is reached."""
    if source.access is Access.MOUNT:
        there = f"{source.host}:{source.remote_path or source.path}"
        return f"from {there}" if source.host else "mounted folder"
    kinds = {Access.LOCAL: "local folder", Access.SFTP: "read by SFTP", Access.KEPT: "kept copies"}
    return "your home folder" if source.own else kinds[source.access]


def _draft(address: str, host: str | None = None, remote_path: str | None = None) -> Source:
    if not address:
        raise UserError("Name a folder, or a host as HOST: or HOST:PATH.")
    for text in filter(None, (address, host, remote_path)):
        if len(text) > _LONGEST_NAME:
            raise UserError(f"A name can have at most {_LONGEST_NAME:,} characters.")
        if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in text):
            raise UserError(f"{text!r} is not valid text.")
    if not (remote := split_address(address)):
        path = slashed(os.path.abspath(os.path.expanduser(address)))
        return Source(path, host=host or None, remote_path=remote_path or None)
    if host or remote_path:
        raise UserError(
            f"{address} names its host and path already. For a folder here, write ./{address}."
        )
    return Source(remote[1], Access.SFTP, remote[0])


def _find(address: str, sources: Sequence[Source]) -> Source:
    """The name as stored comes first, so that a source that is offline can be removed."""
    draft, named = _draft(address), _by_name(sources)
    if source := named.get(address) or named.get(draft.name) or named.get(draft.name.rstrip("/")):
        return source
    if _is_home(draft):
        raise UserError("Your home folder is always a source.")
    alike = [each for each in sources if (each.access, each.host) == (draft.access, draft.host)]
    if draft.host and not draft.path and len(alike) == 1:
        return alike[0]
    candidates = alike if draft.host else sources
    if candidates:  # which may have it under its real name
        with suppress(Unreachable, KeyError):
            return named[inspect(draft).name]
    raise UserError(f"{address} is not a source. `backscroll source list` shows their names.")


def _is_home(source: Source) -> bool:
    return source.name == slashed(Path.home())


def _by_name(sources: Sequence[Source]) -> dict[str, Source]:
    return {source.name: source for source in sources}


def _change(edit: Callable[[Sequence[Source]], dict[str, Source]]) -> None:
    with atomic.locked(folders.settings_file().with_name("sources")):
        settings.change(("sources",), list(edit(settings.load().sources).values()) or None)
