"""A thread as a list of its prompts, with the branch changes and compactions between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress, count, takewhile
from operator import ne
from typing import NamedTuple

from backscroll.text import counted, moment, start_of
from backscroll.ui.transcript import wording
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.transcript import Transcript
from backscroll_scanner.model import Action, Cause, Divider, Event, Kind, State, Status, Thread
from backscroll_scanner.reader_kit.checkout import branch_after

_EVENTS_A_READ = 1024
_FILES_IN_TIP = 12
_TIP_CHARACTERS = 600
_QUARTER_HOUR = 900  # every time zone is offset by a multiple of it
_DIVIDERS = (Divider.BRANCH, Divider.COMPACTION)


class Outcome(NamedTuple):
    label: str
    state: State = State.COMPLETED

    @classmethod
    def of(cls, cause: Cause) -> "Outcome":
        return cls(cause.label, cause.state)


_NONE = Outcome("")
_ANSWERED = Outcome("Answered")
_NO_ANSWER = Outcome("No final answer")
_UNDONE = Outcome("Undone")


@dataclass
class Entry:
    """A prompt with what came of it, or a divider."""

    position: int
    words: str
    time: float | None
    divider: Divider | None = None
    files: tuple[str, ...] = ()
    outcome: Outcome = _NONE
    unfolded = None

    @property
    def key(self) -> str:
        return str(self.position)

    @property
    def text(self) -> str:
        files = counted(len(self.files), "file") if self.files else ""
        facts = (one_line(self.words), wording.short_time(self.time), files, self.outcome.label)
        return ", ".join(filter(None, facts))

    @property
    def tip(self) -> str:
        files = "\n".join(self.files[:_FILES_IN_TIP])
        if (more := len(self.files) - _FILES_IN_TIP) > 0:
            files += f"\nand {more:,} more"
        facts = " · ".join(filter(None, (wording.short_time(self.time), self.outcome.label)))
        return "\n\n".join(filter(None, (start_of(self.words, _TIP_CHARACTERS), facts, files)))

    @property
    def day(self) -> str:
        return _day_of(self.time // _QUARTER_HOUR) if self.time else ""

    @cached_property
    def searched(self) -> str:
        return fold("\n".join((self.words, *self.files, self.outcome.label)))


class Reading(NamedTuple):
    """The entries of a thread's first events, and the marks that those events had."""

    entries: Sequence[Entry] = ()
    marks: bytes = b""


def read(transcript: Transcript, thread: Thread, before: Reading) -> Iterator[Reading]:
    """Yield ever more of a thread. Turns that were read before are not read again."""
    marks = transcript.outline().marks
    entries, start = _still_valid(transcript, before, marks)
    turn = None  # the index of the latest prompt
    for first in range(start, len(marks), _EVENTS_A_READ):
        if first > start:
            yield Reading(_copied(entries, turn), marks[:first])
        for position, event in enumerate(transcript.events(first, first + _EVENTS_A_READ), first):
            if event.kind is Kind.USER:
                turn = len(entries)
                outcome = _UNDONE if event.undone else _NO_ANSWER
                entries.append(Entry(position, _words_of(event), event.time, outcome=outcome))
            elif event.divider in _DIVIDERS:
                title = wording.divider_title(event)
                entries.append(Entry(position, title, event.time, event.divider))
            elif turn is not None:
                _add_step(entries[turn], event, thread.cwd)
                if thread.inferred_branches and (title := _inferred_move(event, thread)):
                    entries.append(Entry(position, title, event.time, Divider.BRANCH))
    if turn is not None and entries[turn].outcome != _UNDONE:
        entries[turn].outcome = _ending_of(thread) or entries[turn].outcome
    yield Reading(entries, marks)


def _still_valid(transcript: Transcript, before: Reading, marks: bytes) -> tuple[list[Entry], int]:
    """Give the entries before the last turn that is known to begin as it did, and its position."""
    same = len(before.marks)
    if not marks.startswith(before.marks):
        same = next(compress(count(), map(ne, before.marks, marks)), len(marks))
    entries = list(takewhile(lambda entry: entry.position < same, before.entries))
    while entries:
        if not (last := entries.pop()).divider:
            (event,) = transcript.events(last.position, last.position + 1)
            if (_words_of(event), event.time) == (last.words, last.time):
                return entries, last.position
            break  # the history was rewritten
    return [], 0


def _copied(entries: list[Entry], turn: int | None) -> list[Entry]:
    """The latest turn is still being added to."""
    return [replace(entry) if number == turn else entry for number, entry in enumerate(entries)]


@lru_cache(maxsize=256)
def _day_of(quarter_hour: float) -> str:
    return moment(quarter_hour * _QUARTER_HOUR, "%d %B %Y").lstrip("0")


def _words_of(prompt: Event) -> str:
    return prompt.text.strip() or counted(len(prompt.images), "image")


def _add_step(turn: Entry, event: Event, folder: str | None) -> None:
    if event.changes:
        paths = (wording.short_path(path, folder) for path in event.changed_files)
        turn.files = tuple(dict.fromkeys((*turn.files, *paths)))
    if event.undone or turn.outcome is _UNDONE:
        return
    if event.failure:
        turn.outcome = Outcome.of(event.failure.cause)
    elif event.kind is Kind.ASSISTANT:
        turn.outcome = _ANSWERED
    elif event.kind is Kind.TOOL:
        turn.outcome = _NO_ANSWER


def _inferred_move(call: Event, thread: Thread) -> str:
    """Some agents record no change of branch, so that only their git commands tell of it."""
    if call.action is not Action.RUN or call.status is not Status.OK or call.undone:
        return ""
    branch = branch_after(call.input, thread.cwd)
    is_recorded = len(thread.branches) > 1 and branch in thread.branches
    return (
        f"Now on {branch} (inferred)"
        if branch in thread.inferred_branches and not is_recorded
        else ""
    )


def _ending_of(thread: Thread) -> Outcome | None:
    """How the last turn stands is not always in its events."""
    if thread.state is State.RUNNING:
        return Outcome("Running", State.RUNNING)
    if thread.cause:
        return Outcome.of(thread.cause)
    return Outcome("End not recorded") if thread.ending_unknown else None
