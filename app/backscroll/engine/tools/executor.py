"""Runs the model's calls. Whatever a prompt says, nothing runs that this does not allow."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import PurePath

import msgspec
from msgspec import Struct

from backscroll.engine.history import parse_arguments, sendable_arguments
from backscroll.engine.processes import FLOOD_BYTES
from backscroll.engine.tools import files
from backscroll.engine.tools.builtin import (
    BUILTINS,
    EditFile,
    ReadFile,
    Remember,
    Shell,
    ToolSearch,
)
from backscroll.engine.tools.catalog import Catalog
from backscroll.engine.tools.integrations import Integrations, unreachable
from backscroll.engine.workspace import OUTPUT_BYTES, Workspace
from backscroll.errors import UserError
from backscroll.live.conversation import ApprovalAsked
from backscroll.text import clip, encodable
from backscroll_scanner.limits import MIB
from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit.values import BadJson, Json, as_text, readable
from backscroll_scanner.readers.backscroll.records import Call, Declaration

VIOLATION = "RESUME_AUTOCONTINUE_VIOLATION"

Approver = Callable[[ApprovalAsked], Awaitable[bool]]

_MOST_HITS = 10
_LOOKING_TOOLS = (ReadFile.name, ToolSearch.name)
_log = logging.getLogger(__name__)


class Outcome(Struct, frozen=True):
    output: str
    ok: bool = True
    refused: bool = False
    exit_code: int | None = None
    changes: tuple[FileChange, ...] = ()
    found: tuple[str, ...] = ()
    remembered: Json = {}


Work = Callable[[], Awaitable[Outcome]]


class _Declined(Exception):
    pass


def described(call: Call) -> Call:
    """Add how a transcript shows the call."""
    arguments, tool = sendable_arguments(call), BUILTINS.get(call.name)
    shown = as_text(arguments.get(tool.shown)) if tool else ""
    action = tool.action if tool and shown else Action.OTHER
    return msgspec.structs.replace(call, input=shown or readable(arguments), action=action)


class Executor:
    """Serves one turn. In one that no person's message began, it only lets the model look."""

    def __init__(
        self,
        workspace: Workspace,
        catalog: Catalog,
        integrations: Integrations,
        approve: Approver,
        *,
        may_act: bool,
        hide_keys: Callable[[str], str],
    ) -> None:
        self._workspace = workspace
        self._catalog = catalog
        self._integrations = integrations
        self._approve = approve
        self._may_act = may_act
        self._hide_keys = hide_keys

    def forbids(self, call: Call) -> bool:
        return not self._may_act and call.name not in _LOOKING_TOOLS

    async def prepare(self, call: Call) -> Work | Outcome:
        """Check a call and have it approved. This changes nothing; the work that it gives does."""
        if self.forbids(call):
            _log.warning("%s: refused a call to %r", VIOLATION, call.name)
            return Outcome(
                f"{VIOLATION}: {call.name} was not run. After an interruption, nothing is done "
                "until the user says how to go on.",
                ok=False,
                refused=True,
            )
        try:
            plan = await self._plan(call)
        except _Declined:
            return Outcome("The user declined this call, so it was not run.", False, refused=True)
        except (BadJson, msgspec.ValidationError) as error:
            return Outcome(f"The arguments for {call.name} are invalid: {error}", ok=False)
        except (OSError, ValueError, UserError) as error:
            plan = Outcome(str(error), ok=False)
        return self._storable(plan) if isinstance(plan, Outcome) else plan

    async def perform(self, work: Work) -> Outcome:
        try:
            outcome = await work()
        except (OSError, ValueError, UserError) as error:
            outcome = Outcome(str(error), ok=False)
        return self._storable(outcome)

    def _storable(self, outcome: Outcome) -> Outcome:
        hide = self._hide_keys
        changes = tuple(FileChange(change.path, hide(change.diff)) for change in outcome.changes)
        output = encodable(hide(outcome.output))
        return msgspec.structs.replace(outcome, output=output, changes=changes)

    async def _plan(self, call: Call) -> Work | Outcome:
        if declaration := self._catalog.deferred.get(call.name):
            return await self._integration(call, declaration)
        if call.name not in BUILTINS:
            raise UserError(f"Unknown tool {call.name}. The tools are: {', '.join(BUILTINS)}.")
        match msgspec.convert(parse_arguments(call.arguments), BUILTINS[call.name], strict=False):
            case Shell() as shell:
                await self._ask(call, f"Run this command in {self._workspace}?", shell.command)
                return lambda: self._run(shell)
            case ReadFile() as read:
                return await self._read(call, read)
            case EditFile() as edit:
                return await self._edit(call, edit)
            case Remember(key=key, value=value):
                return Outcome(f"Remembered {key}.", remembered={key: value})
            case ToolSearch(query=query):
                return self._search(query)

    async def _ask(self, call: Call, question: str, detail: str, *, is_diff: bool = False) -> None:
        if not await self._approve(ApprovalAsked(call.id, question, detail, is_diff)):
            raise _Declined

    async def _run(self, shell: Shell) -> Outcome:
        finished = await self._workspace.run(shell.command, shell.timeout_seconds)
        output = finished.text + finished.errors
        if finished.status == 0 and not finished.ended_for:
            return Outcome(output, exit_code=0)
        ending = {
            "time": f"It timed out after {shell.timeout_seconds:g} seconds, and was ended.",
            "output": f"It printed more than the limit of {FLOOD_BYTES // MIB} MiB, and was ended.",
            None: f"Exit code {finished.status}",
        }[finished.ended_for]
        exit_code = None if finished.ended_for else finished.status
        return Outcome(f"{output.rstrip()}\n{ending}".lstrip("\n"), False, exit_code=exit_code)

    async def _allowed_path(self, call: Call, wanted: str, verb: str) -> PurePath:
        path = await self._workspace.resolve(wanted)
        if not await self._workspace.in_project(path):
            question = f"{verb} this file? It is not within a project at {self._workspace}."
            await self._ask(call, question, _shown(path))
        return path

    async def _read(self, call: Call, read: ReadFile) -> Outcome:
        path = await self._allowed_path(call, read.path, "Read")
        return Outcome(files.part_of(await self._workspace.read(path), read.start_line))

    async def _edit(self, call: Call, edit: EditFile) -> Work | Outcome:
        # Even an edit that fails tells the model what the file holds.
        path = await self._allowed_path(call, edit.path, "Open")
        before = await self._content(path)
        if (after := files.edited(before, edit)) == before:
            return Outcome(f"{edit.path} already has that text.")
        diff = await asyncio.to_thread(files.hunks, before or b"", after)
        heading = f"--- {'/dev/null' if before is None else _shown(path)}\n+++ {_shown(path)}\n"
        await self._ask(call, f"Make this edit in {self._workspace}?", heading + diff, is_diff=True)

        async def write() -> Outcome:
            moved = await self._workspace.resolve(edit.path) != path
            if moved or await self._content(path) != before:
                raise UserError(f"{edit.path} changed meanwhile, so it was not edited.")
            await self._workspace.write(path, after)
            return Outcome(f"Wrote {edit.path}.", changes=(FileChange(edit.path, diff),))

        return write

    async def _content(self, path: PurePath) -> bytes | None:
        try:
            return await self._workspace.read(path)
        except FileNotFoundError:
            return None

    def _search(self, query: str) -> Outcome:
        matches = self._catalog.search(query)
        hits = matches[:_MOST_HITS]
        lines = [f"{tool.name}: {clip(tool.description, 1000)}" for tool in hits]
        if more := len(matches) - len(hits):
            lines.append(f"{more} more tools match. Search more narrowly to find them.")
        lines = lines or ["No tool of an integration matches."]
        lines += (
            f"{unreachable(name, error)} Its tools are as last recorded: not authoritative."
            for name, error in self._catalog.outages.items()
        )
        return Outcome("\n".join(lines), found=tuple(tool.name for tool in hits))

    async def _integration(self, call: Call, tool: Declaration) -> Work:
        server, arguments = tool.server or "", parse_arguments(call.arguments)
        if error := self._catalog.outages.get(server):
            raise UserError(unreachable(server, error))
        await self._ask(call, f"Call {tool.tool} of the integration {server}?", readable(arguments))

        async def send() -> Outcome:
            ok, output = await self._integrations.call(server, tool.tool, arguments)
            return Outcome(clip(output, OUTPUT_BYTES), ok)

        return send


def _shown(path: PurePath) -> str:
    return str(path).encode(errors="backslashreplace").decode()
