"""Why a turn failed or was interrupted, and how far it had got, from any agent's events."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from backscroll_scanner.model import Cause, Event, Failure, Kind, State, Status, Thread
from backscroll_scanner.outline import TOOLS, UNDONE, Mark, Outline

Events = Callable[[int, int], list[Event]]

TURN_EVENTS = 5000  # of a longer turn only the end is read
_CLOSING_NOTES = 10
_SPEECH = (Mark.USER, Mark.ASSISTANT, Mark.FAILURE, *TOOLS)
_SWAP_UNDONE = bytes(mark ^ UNDONE for mark in range(256))


class Edit(Struct, frozen=True):
    position: int
    path: str
    diff: str


class Snapshot(Struct, frozen=True, kw_only=True):
    """Positions are those of events in the thread's transcript."""

    cause: Cause
    message: str = ""
    position: int = 0  # where the turn ended
    time: float | None = None
    duration: float | None = None
    resets_at: float | None = None
    earlier: bool = False  # than the thread's last turn
    recovered: bool = False  # a later turn ended well

    last_prompt: str = ""
    prompt_position: int | None = None
    last_reply: str = ""
    reply_position: int | None = None
    last_error: str = ""  # one that did not end the turn
    closing_notes: tuple[tuple[int, str], ...] = ()  # what was injected last, by position

    tool_log: tuple[Event, ...] = ()
    tool_positions: tuple[int | None, ...] = ()  # None for a call that only a record lists
    calls_left_out: int = 0  # from the start of a very long turn
    edits: tuple[Edit, ...] = ()
    files_changed: tuple[str, ...] = ()

    memory: bytes = b""  # JSON, or empty
    memory_is_present_state: bool = False
    tools: tuple[str, ...] = ()
    branch: str | None = None
    commit: str | None = None

    def calls(self, status: Status) -> list[Event]:
        return [call for call in self.tool_log if call.status is status]


def build(
    thread: Thread, outline: Outline, events: Events, position: int | None = None
) -> Snapshot | None:
    """Describe the last turn, or the turn that the error at `position` ended.

    Give None if that turn went well or is still running.
    """
    last = _last_ending(thread, outline, events)
    if position is None or (last and position == last[0]):
        if last is None or thread.state is State.RUNNING:
            return None
        return _describe(outline, events, *last)
    failure = _failure_at(position, events) if 0 <= position < len(outline) else None
    if failure is None:
        return None
    recovered = thread.state is State.COMPLETED or _good_turn_follows(outline, position)
    if outline.is_undone(position):  # its whole turn was undone with it
        outline = Outline(outline.marks.translate(_SWAP_UNDONE))
    return replace(_describe(outline, events, position, failure), earlier=True, recovered=recovered)


def _last_ending(thread: Thread, outline: Outline, events: Events) -> tuple[int, Failure] | None:
    if thread.state is State.COMPLETED:
        return None
    final = outline.before(len(outline), *Mark) or 0
    # An open turn has no error, unless its reader added one to carry what the agent saved.
    position = final if thread.unfinished else outline.before(len(outline), Mark.FAILURE)
    failure = None if position is None else _failure_at(position, events)
    if position is not None and failure and failure.cause is (thread.cause or Cause.KILLED):
        return position, failure
    return final, Failure(
        thread.cause or Cause.KILLED,
        tools=thread.tools,
        branch=thread.current_branch,
        commit=thread.commit,
    )


def _failure_at(position: int, events: Events) -> Failure | None:
    return next((event.failure for event in events(position, position + 1)), None)


def _good_turn_follows(outline: Outline, position: int) -> bool:
    later = (outline.mark(at) for at in outline.positions(*_SPEECH) if at > position)
    return (Mark.ASSISTANT, Mark.USER) in pairwise(later)


def _turn_start(outline: Outline, prompt: int | None) -> int:
    """A prompt that comes right after a tool call steered a turn that had begun before."""
    while prompt is not None:
        previous = outline.before(prompt, *_SPEECH)
        if previous is None or outline.mark(previous) not in TOOLS:
            return prompt
        prompt = outline.before(previous, Mark.USER)
    return 0


def _describe(outline: Outline, events: Events, end: int, failure: Failure) -> Snapshot:
    prompt_at = outline.before(end + 1, Mark.USER)
    start = _turn_start(outline, prompt_at)
    first = max(start, end + 1 - TURN_EVENTS)
    loaded = enumerate(events(first, end + 1), first)
    turn = {at: event for at, event in loaded if at <= end and not outline.is_undone(at)}
    prompts = [] if prompt_at is None else events(prompt_at, prompt_at + 1)
    reply_at = _last(turn, Kind.ASSISTANT)
    error_at = _last({at: event for at, event in turn.items() if not event.failure}, Kind.ERROR)
    calls = {at: event for at, event in turn.items() if event.kind is Kind.TOOL}
    recorded = _only_recorded(failure.tool_log, calls.values())
    edits = tuple(
        Edit(at, change.path, change.diff)
        for at, call in calls.items()
        if call.changed_files
        for change in call.changes
    )
    times = [event.time for event in turn.values() if event.time]
    return Snapshot(
        cause=failure.cause,
        message=failure.message,
        position=end,
        time=max(times, default=None),
        duration=max(times) - min(times) if times and first == start else None,
        resets_at=failure.resets_at,
        last_prompt=prompts[0].text if prompts else "",
        prompt_position=prompt_at,
        last_reply="" if reply_at is None else turn[reply_at].text,
        reply_position=reply_at,
        last_error="" if error_at is None else turn[error_at].text,
        closing_notes=_closing_notes(turn),
        tool_log=(*recorded, *calls.values()),
        tool_positions=(*(None for _ in recorded), *calls),
        calls_left_out=max(0, Outline(outline.marks[start:first]).count(*TOOLS) - len(recorded)),
        edits=edits,
        files_changed=_distinct_files([edit.path for edit in edits], failure.files_changed),
        memory=failure.memory,
        memory_is_present_state=failure.memory_is_present_state,
        tools=failure.tools,
        branch=failure.branch,
        commit=failure.commit,
    )


def _last(turn: dict[int, Event], kind: Kind) -> int | None:
    return next((at for at in reversed(turn) if turn[at].kind is kind), None)


def _closing_notes(turn: dict[int, Event]) -> tuple[tuple[int, str], ...]:
    """An agent that runs tasks lists here which of them it finished."""
    acted = max(_last(turn, kind) or 0 for kind in (Kind.USER, Kind.TOOL))
    notes = [
        (at, each.text) for at, each in turn.items() if at >= acted and each.kind is Kind.CONTEXT
    ]
    return tuple(notes[:_CLOSING_NOTES])


def _only_recorded(log: tuple[Event, ...], calls: Iterable[Event]) -> list[Event]:
    """Give the calls of a recorded log that the turn's events, which are fuller, do not show.

    Both end with the turn, so they are matched by name and occurrence from the end.
    """
    shown = Counter(call.name for call in calls)
    others = []
    for call in reversed(log):
        shown[call.name] -= 1
        if shown[call.name] < 0:
            others.append(call)
    return others[::-1]


def _distinct_files(edited: list[str], recorded: tuple[str, ...]) -> tuple[str, ...]:
    """A record may name a file from the top of its repository, and an edit by its whole path."""
    files = dict.fromkeys(edited)
    others = (name for name in recorded if not any(path.endswith(f"/{name}") for path in files))
    return tuple(files | dict.fromkeys(others))
