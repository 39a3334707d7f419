"""A failure snapshot in words: the sentences of its card, and a report to share."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import msgspec

from backscroll.sharing.inert import printable
from backscroll.sharing.masking import homes_of, mask
from backscroll.text import clip, counted, fenced, inline_code, moment, span
from backscroll_scanner.model import Cause, Event, Status, Thread
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.snapshot import Snapshot

NO_REPLY = "The last turn ended without a reply."
PRESENT_MEMORY = (
    "No memory was saved with this failure. This is the present state of the store that all "
    "runs share, so it may have changed since."
)

_EXPLANATIONS = {
    Cause.USAGE_LIMIT: "The account had used up its allowance.",
    Cause.RATE_LIMIT: "The provider was getting requests too fast.",
    Cause.AUTH: "The provider did not accept the key or login.",
    Cause.CONTEXT_OVERFLOW: "The thread no longer fitted in the model's context.",
    Cause.PROVIDER_ERROR: "The model's provider answered with an error.",
    Cause.NETWORK: "The connection to the provider failed.",
    Cause.NO_PROGRESS: "The turn was halted because it was getting nowhere.",
    Cause.TASK_FAILED: "A task of this run failed.",
    Cause.STOPPED_BY_USER: "The turn was stopped before it finished.",
    Cause.KILLED: "The record breaks off before the turn was finished.",
    Cause.UNKNOWN: "The turn failed, and the record names no known cause.",
}

_CALLS = 30
_NAMES = 100
_TEXT_CHARACTERS = 4000
_OUTPUT_CHARACTERS = 1200
_MEMORY_BYTES = 20_000
_SECRET_BYTES = 8000  # read past a cut, so that a secret across it is still recognised


def headline(snapshot: Snapshot) -> str:
    aside = " (recovered)" if snapshot.recovered else " (an earlier turn)" * snapshot.earlier
    return snapshot.cause.label + aside


def explanation(snapshot: Snapshot) -> str:
    if not snapshot.resets_at:
        return _EXPLANATIONS[snapshot.cause]
    verb = "resets" if snapshot.resets_at > time.time() else "was reset"
    return f"The limit {verb} on {moment(snapshot.resets_at)}."


def progress(snapshot: Snapshot) -> str:
    """Such as "9 tool calls: 7 finished, 1 failed, 1 in flight"."""
    if not snapshot.tool_log:
        return "No tool calls were recorded in this turn"
    counts = {outcome_word(status): n for status in Status if (n := len(snapshot.calls(status)))}
    calls = counted(len(snapshot.tool_log), "tool call")
    if snapshot.calls_left_out:
        total = len(snapshot.tool_log) + snapshot.calls_left_out
        calls = f"The last {len(snapshot.tool_log):,} of {total:,} tool calls"
    if len(counts) == 1:
        return f"{calls}, {'all ' * (len(snapshot.tool_log) > 1)}{next(iter(counts))}"
    return f"{calls}: " + ", ".join(f"{n:,} {word}" for word, n in counts.items())


def outcome_word(status: Status | None) -> str:
    return (
        "finished" if status is Status.OK else "failed" if status is Status.FAILED else "in flight"
    )


def outcome(call: Event) -> str:
    if call.declined:
        return "declined"
    word = outcome_word(call.status)
    return f"{word}, exit {call.exit_code}" if call.exit_code else word


def subject(call: Event) -> str:
    """The files of an edit say more in one line than the start of its patch."""
    return ", ".join(change.path for change in call.changes) or call.input


def no_output(call: Event) -> str:
    if call.status is Status.UNFINISHED:
        return "No result was recorded. It may or may not have taken effect."
    return "No output."


def failure_report(thread: Thread, snapshot: Snapshot, *, masked: bool = True) -> str:
    """Markdown, in which everything from the history is code and so stays text."""
    hide = partial(mask, homes=homes_of(thread)) if masked else str
    report = _Report(thread, snapshot, lambda text: hide(printable(text)))
    return "\n\n".join(report.blocks()) + "\n"


class _Report:
    """Each text is masked before it is shortened, since half a secret is not recognised."""

    def __init__(self, thread: Thread, snapshot: Snapshot, hide: Callable[[str], str]) -> None:
        self._thread, self._snapshot, self._hide = thread, snapshot, hide

    def blocks(self) -> Iterator[str]:
        snapshot = self._snapshot
        yield f"# {headline(snapshot)}: {self._code(self._thread.title)}"
        yield explanation(snapshot)
        if snapshot.message:
            yield self._block(snapshot.message)
        yield "\n".join(self._facts())
        for heading, text in (
            ("Last prompt", snapshot.last_prompt),
            ("Last reply", snapshot.last_reply),
            ("Earlier error in the turn", snapshot.last_error),
            ("Context", "\n\n".join(text for _, text in snapshot.closing_notes)),
        ):
            if text:
                yield f"## {heading}\n\n{self._block(text)}"
        yield from self._tool_log()
        if files := self._names(snapshot.files_changed):
            yield "## Files changed\n\n" + "\n".join(f"- {file}" for file in files)
        yield from self._memory()
        if tools := self._names(snapshot.tools):
            yield "## Tools it had\n\n" + ", ".join(tools)

    def _facts(self) -> Iterator[str]:
        thread, snapshot = self._thread, self._snapshot
        yield f"- Agent: {READERS[thread.agent].label}"
        if snapshot.time:
            yield f"- When: {moment(snapshot.time)}"
        for name, value in (
            ("Thread", thread.id),
            ("Model", thread.models[-1] if thread.models else None),
            ("Host", thread.host),
            ("Folder", thread.latest_cwd or thread.cwd),
            ("Branch", snapshot.branch),
            ("Commit", snapshot.commit),
        ):
            if value:
                yield f"- {name}: {self._code(value)}"

    def _tool_log(self) -> Iterator[str]:
        log = self._snapshot.tool_log
        shown = f" The last {_CALLS} follow." if len(log) > _CALLS else ""
        yield f"## Tool log\n\n{progress(self._snapshot)}.{shown}"
        for number, call in list(enumerate(log, 1))[-_CALLS:]:
            took = f" ({span(call.duration)})" if call.duration else ""
            yield f"### {number}. {self._code(call.name)}: {outcome(call)}{took}"
            for label, text in (("Input", call.input), ("Output", call.output)):
                if text.strip():
                    yield f"{label}:\n\n{self._block(text, _OUTPUT_CHARACTERS)}"

    def _names(self, names: Sequence[str]) -> list[str]:
        shown = [self._code(name) for name in names[:_NAMES]]
        return [*shown, f"and {len(names) - _NAMES:,} more"] if len(names) > _NAMES else shown

    def _memory(self) -> Iterator[str]:
        if not (memory := self._snapshot.memory):
            return
        yield "## Memory"
        if self._snapshot.memory_is_present_state:
            yield PRESENT_MEMORY
        if len(memory) <= _MEMORY_BYTES:
            memory = msgspec.json.format(memory)
        head = self._hide(memory[: _MEMORY_BYTES + _SECRET_BYTES].decode(errors="replace"))
        yield fenced(head[:_MEMORY_BYTES], "json")
        if len(memory) > _MEMORY_BYTES:
            yield f"This is the start of {len(memory):,} bytes."

    def _code(self, text: str) -> str:
        return inline_code(self._hide(text))

    def _block(self, text: str, limit: int = _TEXT_CHARACTERS) -> str:
        return fenced(clip(self._hide(text).strip("\n"), limit), "text")
