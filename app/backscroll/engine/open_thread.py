"""One open thread: takes its lock for each turn, and sets the turn up."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from backscroll.engine import ending, opening, providers
from backscroll.engine.endpoint import Endpoint, NoModel, choose_endpoint
from backscroll.engine.journal import Journal
from backscroll.engine.local_workspace import LocalWorkspace
from backscroll.engine.notes import notes_on_resuming
from backscroll.engine.protocol import Open
from backscroll.engine.providers.api import Api, ModelError
from backscroll.engine.ssh_workspace import SshWorkspace
from backscroll.engine.tools.catalog import Catalog
from backscroll.engine.tools.executor import Approver, Executor
from backscroll.engine.tools.integrations import Integrations, unreachable
from backscroll.engine.tools.servers import Server, servers_in, settings_files
from backscroll.engine.turn import Turn
from backscroll.engine.workspace import Workspace
from backscroll.errors import UserError
from backscroll.live.conversation import Listener, Notice, Opened, Trouble, TurnEnded, TurnStarted
from backscroll.live.remedies import Remedy
from backscroll.storage import atomic, folders
from backscroll.system.login import login_environment
from backscroll.text import counted
from backscroll_scanner.model import Cause, State
from backscroll_scanner.readers.backscroll import records, turn_lock

_LOCK_TRIES, _LOCK_PAUSE = 20, 0.05  # an engine whose parent was killed needs a moment to go
_log = logging.getLogger(__name__)


class OpenThread:
    def __init__(self, request: Open, emit: Listener, approve: Approver) -> None:
        self.interruption = Cause.STOPPED_BY_USER  # what it means if a turn is cancelled
        self._thread, self._options = request.thread, request.options
        self._emit = emit
        self._approve = approve
        written = opening.file_of(request.continuation_id) if request.continuation_id else None
        own = opening.own_file(request.thread)
        self._path = own or written or opening.new_file()
        self._is_stored = bool(own or written)
        self._journal: Journal | None = None
        self._api: Api | None = None
        self._login = cache(login_environment)
        self._integrations = Integrations()

    async def answer(self, message: str | None) -> TurnEnded | Trouble:
        """Run a turn if one is due. The lock is free again by the time that this returns."""
        message = message if message and message.strip() else None
        try:
            if message is None and (state := self._state()) is not State.INTERRUPTED:
                return self._no_turn(state)
            endpoint = await asyncio.to_thread(choose_endpoint, self._options, self._login)
            async with _locked(self._path):
                if message is None and self._is_stored and self._stored().state is not state:
                    return self._no_turn(self._stored().state)
                return await self._take_turn(message, endpoint)
        except NoModel as error:
            return Trouble(str(error), (Remedy.SET_UP_MODEL,))
        except UserError as error:
            self._journal = None  # it may know more than its file does
            return Trouble(str(error), (Remedy.RETRY,))

    async def close(self) -> None:
        await self._integrations.close()

    def _state(self) -> State:
        if not self._is_stored:
            return self._thread.state
        return State.RUNNING if turn_lock.is_held(self._path) else self._stored().state

    def _no_turn(self, state: State) -> TurnEnded:
        if self._is_stored:
            self._announce(self._stored())
        cause = self._stored().cause if self._is_stored else self._thread.cause
        return TurnEnded(state, cause=cause if state is State.FAILED else None)

    def _stored(self) -> Journal:
        if not (self._journal and self._journal.is_current):
            self._journal = Journal.load(self._path)
            if damaged := self._journal.damaged_lines:
                lines = counted(damaged, "damaged line")
                self._emit(Notice(f"The model is not given {lines} of {self._path}."))
        return self._journal

    def _announce(self, journal: Journal) -> None:
        self._emit(Opened(opening.key_of(journal.identity.id), journal.identity.id))

    async def _take_turn(self, message: str | None, endpoint: Endpoint) -> TurnEnded:
        workspace = self._workspace(endpoint.without_keys(await asyncio.to_thread(self._login)))
        await workspace.check()
        if self._is_stored:
            journal = self._stored()
            if not journal.prefix:  # its line is lost
                journal.stage(await opening.prefix(workspace, journal.identity.host))
        else:
            journal = await opening.continuation(self._thread, self._path, workspace)
        _begin(journal, message, endpoint, workspace)
        self._journal, self._is_stored = journal, True
        self._announce(journal)
        self._emit(TurnStarted())
        turn = Turn(journal, workspace, self._emit, has_message=message is not None)
        try:
            return await self._see_through(turn, journal, endpoint, workspace, message is not None)
        except asyncio.CancelledError:
            return await turn.interrupt(self.interruption)
        finally:
            turn.abandon()

    async def _see_through(
        self, turn: Turn, journal: Journal, endpoint: Endpoint, workspace: Workspace, may_act: bool
    ) -> TurnEnded:
        try:
            # One after the other: while an SDK loads, a server's time limit would run unfairly.
            if self._api is None or self._api.endpoint != endpoint:
                self._api = await asyncio.to_thread(providers.connect, endpoint)
            catalog = await self._catalog(journal, workspace.shell)
            executor = Executor(
                workspace,
                catalog,
                self._integrations,
                self._approve,
                may_act=may_act,
                hide_keys=endpoint.hide_keys,
            )
            return await turn.run(self._api, catalog, executor)
        except ModelError as error:
            return await turn.fail(error.cause, str(error))
        except UserError:
            raise
        except Exception as error:
            _log.exception("The turn broke off")
            return await turn.fail(Cause.UNKNOWN, endpoint.hide_keys(f"{error!r}"))

    def _workspace(self, env: Mapping[str, str]) -> Workspace:
        if self._is_stored:
            identity = self._stored().identity
            host, folder = identity.host, self._options.cwd or identity.cwd
        else:
            host = opening.host_of(self._thread)
            folder = self._options.cwd or self._thread.latest_cwd or self._thread.cwd or ""
        if not host:
            return LocalWorkspace(self._local_folder(folder), env)
        if not folder:
            raise UserError(f"The thread records no folder on {host}. Choose one with --cwd.")
        return SshWorkspace(host, folder, env)

    def _local_folder(self, folder: str) -> str:
        if self._options.cwd:
            return os.path.abspath(os.path.expanduser(folder))
        if folder:
            return folder
        # Reads inside the folder need no approval, so a guess such as the home would be unsafe.
        empty = folders.data_folder() / "folders" / self._path.stem
        _make_folder(empty)
        return str(empty)

    async def _catalog(self, journal: Journal, shell: str) -> Catalog:
        servers: dict[str, Server] = {}
        all_read = True
        for file in settings_files(journal.identity.parent_origin):
            try:
                servers |= servers_in(file)
            except UserError as error:
                all_read = False
                self._emit(Notice(str(error)))
        await self._integrations.refresh(servers, self._login())
        catalog = Catalog(journal.tools or (), self._integrations.listings, shell)
        for name, cause in catalog.outages.items():
            self._emit(Notice(f"{unreachable(name, cause)} Its last known tools stand in."))
        if (tools := catalog.record(may_shrink=all_read)) != journal.tools:
            journal.append(records.Tools(tools))
        return catalog


def _begin(journal: Journal, message: str | None, endpoint: Endpoint, workspace: Workspace) -> None:
    if journal.turn_is_open:
        journal.stage(*ending.interrupt_close(journal, journal.partial))
        journal.stage(ending.snapshot(journal, Cause.KILLED, ""))
    notes = list(notes_on_resuming(journal, with_message=message is not None))
    if workspace.folder != journal.identity.cwd:
        journal.move(cwd=workspace.folder)
        notes.append(records.Note(f"Your tools now act in the folder {workspace.folder}."))
    start = records.TurnStart(endpoint.provider, endpoint.model)
    journal.append(start, *notes, *([records.User(message)] if message else []))


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    _make_folder(path.parent)
    for _ in range(_LOCK_TRIES):
        try:
            if turn_lock.try_acquire(path):
                break
        except OSError as error:
            raise atomic.cannot_save(path, error) from error
        await asyncio.sleep(_LOCK_PAUSE)
    else:
        raise UserError("This thread is already running a turn elsewhere. Try again when it ends.")
    try:
        yield
    finally:
        turn_lock.release(path)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise atomic.cannot_save(folder, error) from error
