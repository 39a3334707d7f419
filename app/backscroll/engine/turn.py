"""One turn, from the model's first reply to its last word, however that comes about."""

import asyncio
import time
from contextlib import suppress

from backscroll.engine import ending, summaries
from backscroll.engine.breaker import Breaker
from backscroll.engine.closing import Closer
from backscroll.engine.history import usable_id
from backscroll.engine.journal import Journal
from backscroll.engine.model import Draft, next_reply
from backscroll.engine.prompts import prompt
from backscroll.engine.providers.api import Api, ModelError
from backscroll.engine.providers.reply import Reply
from backscroll.engine.tools.catalog import Catalog
from backscroll.engine.tools.executor import VIOLATION, Executor, Outcome, described
from backscroll.engine.workspace import Workspace
from backscroll.errors import UserError
from backscroll.live.conversation import Listener, Notice, ToolFinished, ToolStarted, TurnEnded
from backscroll.text import encodable
from backscroll_scanner.model import Action, Cause, State, Status
from backscroll_scanner.readers.backscroll import records
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    Call,
    Finish,
    Note,
    Result,
    Usage,
)

MOST_ROUNDS = 100

_LOOKING_SECONDS = 5


class Turn:
    """Its start is already in the journal. Without a person's message it only sums up and asks."""

    def __init__(
        self, journal: Journal, workspace: Workspace, emit: Listener, *, has_message: bool
    ) -> None:
        self._journal = journal
        self._workspace = workspace
        self._emit = emit
        self._has_message = has_message
        self._draft = Draft(journal, emit)
        self._breaker = Breaker()
        self._interrupted_steps = list(journal.steps)
        self._started_at = time.time()

    async def run(self, api: Api, catalog: Catalog, executor: Executor) -> TurnEnded:
        for number in range(MOST_ROUNDS):
            tools = catalog.declared(self._journal.found)
            reply = await next_reply(api, self._journal, tools, self._draft, self._emit)
            if reply.stop != "finished":
                return await self._fail_on(reply)
            message = self._message_from(reply, api)
            if message.text.strip() and not message.calls:
                return await self._end(message)
            self._journal.append(message)
            self._draft.finish()
            if message.calls:
                await self._run_calls(message.calls, catalog, executor)
            if self._breaker.halt or (self._journal.turn_steps and not message.calls):
                return await self._close_from_records(api)
            if not message.calls and not self._has_message:
                return await self._end_with(self._fixed_reply(None), "fixed_close")
            if not message.calls and number:
                raise ModelError(Cause.PROVIDER_ERROR, "The model's reply was empty, twice.")
        return await self._checkpoint(api)

    async def fail(self, cause: Cause, error: str) -> TurnEnded:
        """The model cannot go on, so it is not asked to write the close."""
        self._draft.finish(discarded=True)
        self._journal.stage(*ending.missing_results(self._journal))
        reply = self._fixed_reply(f"{cause.label}: {error}")
        return await self._end_with(reply, "fixed_close", cause=cause, error=error)

    async def interrupt(self, cause: Cause) -> TurnEnded:
        journal, partial = self._journal, self._draft.text
        unfinished = ending.missing_results(journal)
        journal.append(*ending.interrupt_close(journal, partial))
        self._draft.finish()
        for result in unfinished:
            self._emit(ToolFinished(result.id, result.status))
        changed = await self._look_around(cause)
        journal.append(ending.snapshot(journal, cause, "", changed))
        return TurnEnded(State.INTERRUPTED, partial or None, cause)

    def abandon(self) -> None:
        """Give up text that could not be stored."""
        self._draft.finish(discarded=True)

    def _message_from(self, reply: Reply, api: Api) -> Assistant:
        calls: list[Call] = []
        taken = set(self._journal.call_ids)
        for call in reply.calls:
            call_id = usable_id(call.id, taken)
            taken.add(call_id)
            calls.append(described(Call(call_id, encodable(call.name), encodable(call.arguments))))
        reasoning, usage = reply.reasoning(api.author), reply.usage
        return Assistant(reply.text, tuple(calls), reasoning, usage.total, usage=usage)

    async def _fail_on(self, reply: Reply) -> TurnEnded:
        """Keep the text of a refused or cut reply. Its calls may be cut too, so none is run."""
        finish: Finish | None = "length" if reply.stop == "length" else None
        self._journal.append(
            Assistant(reply.text, (), None, reply.usage.total, finish, reply.usage)
        )
        self._draft.finish()
        return await self.fail(Cause.PROVIDER_ERROR, reply.shortfall)

    async def _run_calls(
        self, calls: tuple[Call, ...], catalog: Catalog, executor: Executor
    ) -> None:
        for call in calls:
            self._emit(ToolStarted(call.id, call.name, call.input, call.action))
            if executor.forbids(call):
                self._emit(Notice(f"{call.name} has to wait for your answer ({VIOLATION})."))
            outcome = await executor.prepare(call)
            if not isinstance(outcome, Outcome):
                self._journal.append(records.CallStart(call.id))
                outcome = await executor.perform(outcome)
            result = self._store(call, outcome)
            server = tool.server if (tool := catalog.deferred.get(call.name)) else None
            self._breaker.see(call, result, refused=outcome.refused, server=server)
        if nudge := self._breaker.end_batch():
            self._journal.append(Note(nudge))

    def _store(self, call: Call, outcome: Outcome) -> Result:
        status = Status.OK if outcome.ok else Status.FAILED
        result = Result(
            call.id,
            call.name,
            status,
            outcome.output,
            outcome.exit_code,
            outcome.changes,
            outcome.found,
            outcome.refused,
        )
        if outcome.remembered:
            self._journal.stage(records.Memory(outcome.remembered))
        self._journal.append(result)
        self._emit(ToolFinished(call.id, status))
        return result

    async def _close_from_records(self, api: Api) -> TurnEnded:
        halt, journal = self._breaker.halt, self._journal
        if self._has_message:
            closer, guidance = Closer(api, journal.request, journal.turn_steps), ""
        else:
            closer, guidance = Closer(api, journal.request, journal.steps), prompt("ask")
        reply = await closer.checked_reply(halt, guidance)
        return await self._end_with(
            reply or self._fixed_reply(halt),
            "checked_close" if reply else "fixed_close",
            closer.usage,
            Cause.NO_PROGRESS if halt else None,
            halt or "",
        )

    async def _checkpoint(self, api: Api) -> TurnEnded:
        self._emit(Notice(f"The turn has reached its limit of {MOST_ROUNDS} rounds."))
        steps = self._journal.turn_steps
        closer = Closer(api, self._journal.request, steps)
        reply = await closer.checkpoint() or summaries.fixed_checkpoint(steps)
        return await self._end_with(reply, "checkpoint", closer.usage)

    def _fixed_reply(self, reason: str | None) -> str:
        if self._has_message:
            return summaries.fixed_reply(self._journal.turn_steps, reason)
        return summaries.interruption_summary(
            self._journal.request, self._interrupted_steps, reason
        )

    async def _end_with(
        self,
        text: str,
        finish: Finish,
        usage: Usage | None = None,
        cause: Cause | None = None,
        error: str = "",
    ) -> TurnEnded:
        self._draft.add(text)
        last = Assistant(text, (), None, usage.total if usage else 0, finish, usage)
        return await self._end(last, cause, error)

    async def _end(self, last: Assistant, cause: Cause | None = None, error: str = "") -> TurnEnded:
        changed = await self._look_around(cause)
        end = ending.snapshot(self._journal, cause, error, changed) if cause else records.TurnEnd()
        try:
            self._journal.append(last, end)
        except UserError as trouble:
            raise UserError(f"{error}\n{trouble}".strip()) from trouble
        self._draft.finish()
        return TurnEnded(cause.state if cause else State.COMPLETED, last.text, cause)

    async def _look_around(self, cause: Cause | None) -> list[str]:
        """Note where git stands, and for a snapshot give the files that commands changed."""
        journal = self._journal
        ran = any(step.started and step.call.action is Action.RUN for step in journal.turn_steps)
        with suppress(OSError, UserError):  # none of this is worth the turn's end, or its error
            async with asyncio.timeout(_LOOKING_SECONDS):
                if checkout := await self._workspace.checkout():
                    journal.move(branch=checkout.branch, commit=checkout.commit)
                if cause and ran:
                    return await self._workspace.changed_since(self._started_at)
        return []
