"""Gets the model's next reply into the thread, through retries and a full context."""

import asyncio
from contextlib import suppress

from backscroll.engine.compaction import compact, size_of
from backscroll.engine.context import Context
from backscroll.engine.history import valid_history
from backscroll.engine.journal import Journal
from backscroll.engine.providers.api import Api, ModelError, Request
from backscroll.engine.providers.reply import Reply
from backscroll.errors import UserError
from backscroll.live.conversation import Listener, Notice, Retrying, TextDelta, TextFinished
from backscroll.text import start_of
from backscroll_scanner.model import Cause
from backscroll_scanner.readers.backscroll.records import Compaction, Declaration, Partial

_PAUSES = (1.0, 2.0, 4.0, 8.0)
_LONGEST_PAUSE = 60.0
_MOST_COMPACTIONS = 8
_LARGEST_HISTORY = 1_500_000  # characters; beyond it, compact without waiting to be refused
_SAVING_SECONDS = 0.25
_CUT = (
    "The model saw only {:,} tokens, so its server has cut the history. Give the model a larger "
    "context, or set context_tokens under [engine] to the size that it has."
)


class Draft:
    """The text being streamed. It is saved as it grows, so that a kill loses almost none."""

    def __init__(self, journal: Journal, emit: Listener) -> None:
        self.text = ""
        self._journal = journal
        self._emit = emit
        self._timer: asyncio.TimerHandle | None = None

    def add(self, text: str) -> None:
        self.text += text
        self._emit(TextDelta(text))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_SAVING_SECONDS, self._save)

    def finish(self, *, discarded: bool = False) -> None:
        """Call it once the text is in a reply, or when it is given up."""
        if self._timer:
            self._timer.cancel()
        text, self.text, self._timer = self.text, "", None
        if discarded and self._journal.partial:
            self._save()
        if text:
            self._emit(TextFinished(discarded))

    def _save(self) -> None:
        self._timer = None
        saved = min(len(self._journal.partial), len(self.text))
        with suppress(UserError):  # storing the whole reply will meet the same fault, and say so
            self._journal.append(Partial(saved, self.text[saved:]), sync=False)


async def next_reply(
    api: Api, journal: Journal, tools: list[Declaration], draft: Draft, emit: Listener
) -> Reply:
    """A compaction is stored only once it has worked, so a failure shortens nothing for good."""
    context = Context(api, journal, tools)
    history, compaction, shown_size = journal.history, None, 0
    whole = size_of(history)
    target = min(int(whole * await context.share_to_keep()), _LARGEST_HISTORY)
    for attempt in range(_MOST_COMPACTIONS + 1):
        if attempt or whole > target:
            shorter = compact(journal.history, journal.memory, target)
            if attempt or size_of(shorter.history) < whole:
                if compaction is None:
                    emit(Notice("The history is too long for the model, so it is being compacted."))
                history, compaction = shorter.history, shorter
        context.require_room(history)
        request = Request(journal.prefix, valid_history(history), tools)
        try:
            reply = await _with_retries(api, request, draft, emit)
            break
        except ModelError as error:
            overflowed = error.cause is Cause.CONTEXT_OVERFLOW
            if not (overflowed and _can_shrink(attempt, compaction, target)):
                raise
            shown_size = context.size_shown_by(error, history)
            target = min(target, size_of(history)) // 2
    if context.was_cut(history, reply.usage):
        shown_size = reply.usage.prompt
        emit(Notice(_CUT.format(shown_size)))
    context.learn(shown_size)
    if compaction:
        journal.stage(compaction)
    return reply


def _can_shrink(attempt: int, compaction: Compaction | None, target: int) -> bool:
    """Far above its target, a history holds little but what is never shortened."""
    is_stuck = compaction and size_of(compaction.kept) > 2 * target
    return attempt < _MOST_COMPACTIONS and not is_stuck


async def _with_retries(api: Api, request: Request, draft: Draft, emit: Listener) -> Reply:
    attempt = 0
    while True:
        try:
            return await api.ask(request, draft.add)
        except ModelError as error:
            draft.finish(discarded=True)
            if not error.transient or attempt == len(_PAUSES):
                raise
            pause = _PAUSES[attempt] if error.wait is None else min(error.wait, _LONGEST_PAUSE)
            attempt += 1
            emit(Retrying(start_of(str(error), 300), attempt, pause))
            await asyncio.sleep(pause)
