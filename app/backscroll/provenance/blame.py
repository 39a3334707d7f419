"""Which threads made a commit or a line. docs/branches.md describes the method, and its score."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from backscroll.library.library import Library
from backscroll.provenance.lines import (
    Line,
    holds_any,
    lines_written,
    rare_words,
    squeezed,
    telling,
)
from backscroll.provenance.repository import GitCommit, GitLine
from backscroll.text import counted
from backscroll_scanner.model import Action, Commit, Event, Kind, Thread
from backscroll_scanner.places import base_name
from backscroll_scanner.reader_kit.commits import gives_subject, makes_commit

_DAY = 86_400
_CLOCK_SLACK = 120
COMMAND_SECONDS = 600  # between a commit command and the commit's own date
_RECENT = _DAY  # before the author date
_LONG_AGO = 60 * _DAY  # a squashed commit is dated when it is merged
_TELLING_CHARACTERS = 20  # a line or a subject this long needs nothing else to back it
_SHARE = 0.3
_SHARE_LONG_AGO = 0.6
_FURTHER_SHARE = 0.02  # that a thread must add to be named after the first
_FILES_SOUGHT = 12
_SUBJECTS_SOUGHT = 12
_SQUASHED = re.compile(r"(.+?) \(#\d+\)")
_LISTED_SUBJECT = re.compile(r"^(?:\* |    )(\S.+)", re.MULTILINE)


class Evidence(StrEnum):
    HASH = "hash"
    MESSAGE = "message"
    LINES = "lines"


class Finding(Struct, frozen=True):
    thread: Thread  # the conversation
    evidence: Evidence
    reason: str  # the evidence in words
    step_thread: Thread  # the same, or its sub-agent
    position: int


class _Step(Struct, frozen=True):
    thread: Thread
    position: int
    time: float
    lines: frozenset[Line]


class Blame:
    """Answers from the given threads. Its methods block, and give the likeliest thread first."""

    def __init__(self, library: Library, threads: Sequence[Thread]) -> None:
        self._library = library
        self._threads = threads
        self._by_key = {thread.key: thread for thread in threads}

    def of_hash(self, name: str) -> list[Finding]:
        """It needs no repository."""
        return _once_each(
            self.finding_for(thread, commit)
            for thread in self._threads
            for commit in thread.commits
            if name and commit.is_named(name)
        )

    def of_commit(self, commit: GitCommit) -> list[Finding]:
        makers = [*self.of_hash(commit.hash), *self._by_message(commit)]
        return _once_each([*makers, *self._by_lines(commit), *self._by_squashed_messages(commit)])

    def of_line(self, line: GitLine) -> list[Finding]:
        """If no edit wrote the line, the thread that committed it may have, through a shell."""
        commit, own = line.commit, (line.path, squeezed(line.text))
        neighbours = telling({line.path: line.neighbours})
        around = neighbours | {own}
        least = 1 if len(own[1]) >= _TELLING_CHARACTERS else min(2, len(around))
        since = commit.authored_at - _LONG_AGO if commit.hash else 0
        sample = [line.text] if own in neighbours else line.neighbours
        found = self._steps(around, since, commit.committed_at, sample) if neighbours else ()
        steps = [step for step in found if own in step.lines and len(step.lines) >= least]
        if not steps:
            return _once_each([*self.of_hash(commit.hash), *self._by_message(commit)])
        recent = commit.authored_at - _RECENT
        best = max(steps, key=lambda step: (len(step.lines), step.time >= recent, step.time))
        return [self.finding(best.thread, best.position, Evidence.LINES, "It wrote this line")]

    def finding_for(self, thread: Thread, commit: Commit) -> Finding:
        return self.finding(thread, commit.position, Evidence.HASH, f"It made {commit.hash}")

    def finding(self, thread: Thread, position: int, evidence: Evidence, reason: str) -> Finding:
        conversation = conversation_of(thread, self._by_key)
        reason += "." if conversation is thread else ", through a sub-agent."
        return Finding(conversation, evidence, reason, thread, position)

    def _by_message(self, commit: GitCommit) -> list[Finding]:
        """A rebase or an amendment keeps the author's date, and mostly the subject."""
        calls = [
            (moment != commit.authored_at, abs(time - moment), thread, position)
            for moment in {commit.authored_at, commit.committed_at}
            for thread, position, time in self._commit_calls(
                [commit.subject], moment - COMMAND_SECONDS, moment + COMMAND_SECONDS
            )
        ]
        if not calls:
            return []
        *_, thread, position = min(calls, key=lambda call: call[:2])
        reason = "It committed with this message at that time"
        return [self.finding(thread, position, Evidence.MESSAGE, reason)]

    def _by_squashed_messages(self, commit: GitCommit) -> Iterator[Finding]:
        squashed = _SQUASHED.fullmatch(commit.subject)
        if squashed or commit.subject.startswith("Squashed commit"):
            listed = [
                *(squashed.groups() if squashed else ()),
                *_LISTED_SUBJECT.findall(commit.body),
            ]
            subjects = [each for each in listed if len(each) >= _TELLING_CHARACTERS]
            since, reason = commit.authored_at - _LONG_AGO, "It made a commit that this one joins"
            calls = self._commit_calls(subjects[:_SUBJECTS_SOUGHT], since, commit.committed_at)
            for thread, position, _ in calls:
                yield self.finding(thread, position, Evidence.MESSAGE, reason)

    def _commit_calls(
        self, subjects: Sequence[str], since: float, until: float
    ) -> Iterator[tuple[Thread, int, float]]:
        # The shell's quoting may break a subject up, but not its longest plain part.
        parts = [max(re.split(r"""[\\'"`$]""", each), key=len) for each in subjects if each]
        for thread, position, event, time in self._events(self._threads, parts, since, until):
            if runs_commit(event) and any(gives_subject(event.input, each) for each in subjects):
                yield thread, position, time

    def _by_lines(self, commit: GitCommit) -> list[Finding]:
        added = telling(commit.added)
        moved = set(map(squeezed, commit.removed))
        wanted = {line for line in added if line[1] not in moved} or added
        recent = commit.authored_at - _RECENT
        least = min(2, len(wanted))
        steps = list(self._steps(wanted, recent, commit.committed_at))
        is_squash = bool(_SQUASHED.fullmatch(commit.subject))
        share = _SHARE
        if is_squash or len(_written(steps)) < max(least, share * len(wanted)):
            sample = [
                line
                for path, lines in commit.added.items()
                for line in lines
                if (path, squeezed(line)) in wanted
            ]
            since = commit.authored_at - _LONG_AGO
            steps += self._steps(wanted, since, recent - _CLOCK_SLACK, sample)
            share = _SHARE if is_squash else _SHARE_LONG_AGO
        if len(_written(steps)) < max(least, share * len(wanted)):
            return []
        return list(self._writers(steps, wanted))

    def _writers(self, steps: Iterable[_Step], wanted: set[Line]) -> Iterator[Finding]:
        """Each thread is judged by the lines that no likelier one accounts for."""
        by_thread: dict[str, list[_Step]] = {}
        for step in steps:
            by_thread.setdefault(conversation_of(step.thread, self._by_key).key, []).append(step)
        writers = [(_written(own), own) for own in by_thread.values()]
        left, least = set(wanted), min(2, len(wanted))
        while writers:
            writers.sort(key=lambda each: (len(each[0] & left), max(s.time for s in each[1])))
            written, own = writers.pop()
            whole_files = {path for path, _ in left} - {path for path, _ in left - written}
            if len(written & left) < least and not (whole_files and left != wanted):
                return
            left -= written
            least = max(2, round(_FURTHER_SHARE * len(wanted)))
            best = max(own, key=lambda step: len(step.lines))
            reason = f"It wrote {len(written):,} of {counted(len(wanted), 'added line')}"
            yield self.finding(best.thread, best.position, Evidence.LINES, reason)

    def _steps(
        self, wanted: set[Line], since: float, until: float, sample: Sequence[str] = ()
    ) -> Iterator[_Step]:
        """Yield the calls that wrote any of these lines.

        Over a long time, too many threads name the same files. A `sample` of the lines, as they
        are written, then picks those that are worth reading.
        """
        threads = self._threads
        if words := rare_words(sample):
            near = self._events(threads, words, since, until)
            threads = list({t.key: t for t, _, e, _ in near if holds_any(e, words)}.values())
        files: dict[str, set[str]] = {}
        for path, text in wanted:
            files.setdefault(path, set()).add(text)
        largest = sorted(files, key=lambda path: (-len(files[path]), path))[:_FILES_SOUGHT]
        names = map(base_name, largest)
        for thread, position, event, time in self._events(threads, names, since, until):
            if lines := frozenset(lines_written(event, files)):
                yield _Step(thread, position, time, lines)

    def _events(
        self, threads: Sequence[Thread], texts: Iterable[str], since: float, until: float
    ) -> Iterator[tuple[Thread, int, Event, float]]:
        until += _CLOCK_SLACK
        threads = [t for t in threads if t.updated_at >= since and t.started_at <= until]
        if not threads:
            return
        for thread, position, event in self._library.events_near(threads, texts):
            if event.kind is Kind.TOOL and not event.inherited:
                # A call may run for long, as a sub-agent does. Some agents date no call at all.
                start = event.time or thread.started_at
                end = start + (event.duration or 0) if event.time else thread.updated_at
                if end >= since and start <= until:
                    yield thread, position, event, start


def conversation_of(thread: Thread, by_key: Mapping[str, Thread]) -> Thread:
    """Give the thread that a sub-agent worked for, or else the thread itself."""
    seen = set()
    while thread.spawned and (parent := by_key.get(thread.parent_key or "")):
        if parent.key in seen:
            break
        seen.add(thread.key)
        thread = parent
    return thread


def runs_commit(event: Event) -> bool:
    """Plans and the tasks of sub-agents quote such commands too."""
    return event.action is Action.RUN and not event.declined and makes_commit(event.input)


def _written(steps: Iterable[_Step]) -> set[Line]:
    return {line for step in steps for line in step.lines}


def _once_each(findings: Iterable[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.thread.key, finding)
    return list(first.values())
