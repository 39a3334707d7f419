"""Finds the engine's own thread, or begins the continuation of another."""

import asyncio
import uuid
from contextlib import suppress
from pathlib import Path

from backscroll.engine.ending import interrupt_close
from backscroll.engine.importing import past_of
from backscroll.engine.journal import Journal
from backscroll.engine.notes import memory_note
from backscroll.engine.prompts import prompt
from backscroll.engine.tools.builtin import BUILTINS
from backscroll.engine.workspace import Checkout, Workspace
from backscroll.storage import folders
from backscroll.text import clip
from backscroll_scanner.model import Origin, State, Thread
from backscroll_scanner.readers.backscroll import READER, records
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.files import LocalFiles

_INSTRUCTION_CHARACTERS = 64_000


def threads_folder() -> Path:
    return folders.data_folder() / records.FOLDER


def file_of(thread_id: str) -> Path:
    return threads_folder() / f"{thread_id}{records.SUFFIX}"


def new_file() -> Path:
    return file_of(str(uuid.uuid4()))


def own_file(thread: Thread) -> Path | None:
    """A thread that another home's engine wrote is read-only here, like any other agent's."""
    is_own = thread.origin == _own_origin() and not thread.kept
    return Path(thread.file) if is_own else None


def key_of(thread_id: str) -> str:
    return _own_origin().key_of(thread_id)


def host_of(thread: Thread) -> str | None:
    """The engine's continuation of a remote thread is stored here, but works there."""
    return thread.work_host or thread.host


async def continuation(original: Thread, path: Path, workspace: Workspace) -> Journal:
    """Its records are only staged: the file is made with the start of its first turn."""
    past = await asyncio.to_thread(past_of, original)
    checkout = await workspace.checkout() or Checkout()
    host = host_of(original)
    identity = records.Identity(
        records.FORMAT,
        path.stem,
        workspace.folder,
        host,
        checkout.branch,
        checkout.commit,
        original.title,
        original.id,
        original.origin,
    )
    journal = Journal(path, identity)
    journal.stage(identity, await prefix(workspace, host), *past.items)
    if original.state is State.INTERRUPTED or original.unfinished:
        journal.stage(*interrupt_close(journal, "", inherited=True))
    if past.memory:
        journal.stage(records.Memory(past.memory))
    agent = READERS[original.agent].label
    note = prompt("imported", agent=agent, tools=", ".join(BUILTINS))
    journal.stage(records.Note(f"{note}\n\n{memory_note(past.memory)}".strip()))
    return journal


async def prefix(workspace: Workspace, host: str | None) -> records.Prefix:
    machine = f"the host {host}" if host else "the user's machine"
    parts = [prompt("system", folder=workspace.folder, machine=machine)]
    with suppress(OSError):
        path = await workspace.resolve("AGENTS.md")
        # A link out of the folder would send any file to the model, unasked.
        if await workspace.in_project(path):
            text = (await workspace.read(path)).decode("utf-8-sig", errors="replace")
            parts.append(prompt("project", text=clip(text, _INSTRUCTION_CHARACTERS)))
    return records.Prefix("\n\n".join(parts))


def _own_origin() -> Origin:
    return Origin(None, READER.agent, LocalFiles().resolve(str(threads_folder())))
