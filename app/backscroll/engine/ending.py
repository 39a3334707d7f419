"""The records that end a turn badly: the close of an interruption, and a snapshot."""

from collections.abc import Iterator, Sequence

from backscroll.engine.journal import Journal, Step
from backscroll.text import clip
from backscroll_scanner.model import Cause, Status
from backscroll_scanner.readers.backscroll.records import (
    Assistant,
    LoggedCall,
    Record,
    Result,
    TurnEnd,
)

_LOGGED_CHARACTERS = 4000  # the whole output is in the call's own record


def missing_results(journal: Journal, *, inherited: bool = False) -> list[Result]:
    return [
        Result(step.call.id, step.call.name, Status.UNFINISHED, _fate(step), inherited=inherited)
        for step in journal.steps
        if step.result is None
    ]


def interrupt_close(journal: Journal, partial: str, *, inherited: bool = False) -> Iterator[Record]:
    """Make any tail valid: a tool result, calls without results, or partial text."""
    yield from missing_results(journal, inherited=inherited)
    if not journal.is_closed:
        yield Assistant(partial, finish_reason="interrupt_close", inherited=inherited)


def snapshot(journal: Journal, cause: Cause, error: str, changed: Sequence[str] = ()) -> TurnEnd:
    """Its memory is a deep copy in that it is written out at once."""
    steps = journal.turn_steps
    edited = [change.path for step in steps if step.result for change in step.result.changes]
    return TurnEnd(
        cause,
        error,
        memory=dict(journal.memory),
        tool_log=tuple(map(_logged, steps)),
        files_changed=tuple(dict.fromkeys((*edited, *changed))),
        branch=journal.identity.branch,
        commit=journal.identity.commit,
    )


def _fate(step: Step) -> str:
    if step.started:
        return "Interrupted while it ran. It may or may not have taken effect."
    return "Interrupted before it started. It did not run."


def _logged(step: Step) -> LoggedCall:
    given, output = (clip(text, _LOGGED_CHARACTERS) for text in (step.call.input, step.output))
    exit_code = step.result.exit_code if step.result else None
    return LoggedCall(step.call.name, given, output, step.status, step.call.action, exit_code)
