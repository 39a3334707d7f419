"""Which threads made a commit or a line. docs/branches.md describes the method, and its score."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct

from backscroll.library.library import Library
from backscroll.provenance.changes import applied_changes
from backscroll.provenance.repository import GitCommit, GitLine
from backscroll.text import counted
from backscroll_scanner.model import Action, Commit, Event, Thread
from backscroll_scanner.places import base_name
from backscroll_scanner.reader_kit.commits import gives_subject, makes_commit

_DAY = 86_400
_CLOCK_SLACK = 120
COMMAND_SECONDS = 600  # between a commit command and the commit's own date
_RECENT = _DAY  # before the author date
_LONG_AGO = 60 * _DAY  # a squashed commit is dated when it is merged
_LINE_CHARACTERS = 8  # shorter lines, such as a closing brace, are anybody's
_TELLING_CHARACTERS = 20  # a line or a subject this long needs nothing else to back it
_SHARE = 0.3
_SHARE_LONG_AGO = 0.6
_FURTHER_SHARE = 0.02  # that a thread must add to be named after the first
_FILES_SOUGHT = 24
_SUBJECTS_SOUGHT = 12
_SQUASHED = re.compile(r"(.+?) \(#\d+\)")
_LISTED_SUBJECT = re.compile(r"^(?:\* |    )(\S.+)", re.MULTILINE)

_Line = tuple[str, str]  # a path, and a line without its white space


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
    lines: frozenset[_Line]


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
        commit, own = line.commit, (line.path, _squeezed(line.text))
        around = _telling({line.path: line.neighbours}) | {own}
        least = 1 if len(own[1]) >= _TELLING_CHARACTERS else min(2, len(around))
        since = commit.authored_at - _LONG_AGO if commit.hash else 0
        steps = [
            step
            for step in self._steps(around, since, commit.committed_at)
            if own in step.lines and len(step.lines) >= least
        ]
        if not steps or not _telling({line.path: line.neighbours}):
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
        for thread, position, event, time in self._events(parts, since, until):
            if runs_commit(event) and any(gives_subject(event.input, each) for each in subjects):
                yield thread, position, time

    def _by_lines(self, commit: GitCommit) -> list[Finding]:
        added = _telling(commit.added)
        moved = set(map(_squeezed, commit.removed))
        wanted = {line for line in added if line[1] not in moved} or added
        recent = commit.authored_at - _RECENT
        least = min(2, len(wanted))
        steps = list(self._steps(wanted, recent, commit.committed_at))
        is_squash = bool(_SQUASHED.fullmatch(commit.subject))
        share = _SHARE
        if is_squash or len(_written(steps)) < max(least, share * len(wanted)):
            steps += self._steps(wanted, commit.authored_at - _LONG_AGO, recent - _CLOCK_SLACK)
            share = _SHARE if is_squash else _SHARE_LONG_AGO
        if len(_written(steps)) < max(least, share * len(wanted)):
            return []
        return list(self._writers(steps, wanted))

    def _writers(self, steps: Iterable[_Step], wanted: set[_Line]) -> Iterator[Finding]:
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

    def _steps(self, wanted: set[_Line], since: float, until: float) -> Iterator[_Step]:
        """Yield the calls that wrote any of these lines."""
        files: dict[str, set[str]] = {}
        for path, text in wanted:
            files.setdefault(path, set()).add(text)
        largest = sorted(files, key=lambda path: (-len(files[path]), path))[:_FILES_SOUGHT]
        for thread, position, event, time in self._events(map(base_name, largest), since, until):
            if lines := frozenset(_lines_written(event, files)):
                yield _Step(thread, position, time, lines)

    def _events(
        self, texts: Iterable[str], since: float, until: float
    ) -> Iterator[tuple[Thread, int, Event, float]]:
        until += _CLOCK_SLACK
        threads = [t for t in self._threads if t.updated_at >= since and t.started_at <= until]
        for thread, position, event in self._library.events_near(threads, texts):
            if not event.inherited:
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


def _lines_written(event: Event, files: Mapping[str, set[str]]) -> Iterator[_Line]:
    for change in applied_changes(event):
        parts = change.path.replace("\\", "/").split("/")
        endings = ("/".join(parts[at:]) for at in range(len(parts)))
        if path := next((ending for ending in endings if ending in files), None):
            added = (line[1:] for line in change.diff.split("\n") if line.startswith("+"))
            yield from ((path, text) for text in files[path].intersection(map(_squeezed, added)))
    if event.action is Action.RUN and "<<" in event.input and not (event.changes or event.declined):
        typed = set(map(_squeezed, event.input.split("\n")))  # a here-document
        for path, texts in files.items():
            if base_name(path) in event.input:
                yield from ((path, text) for text in texts & typed)


def _telling(lines: Mapping[str, Iterable[str]]) -> set[_Line]:
    squeezed = ((path, _squeezed(line)) for path, each in lines.items() for line in each)
    return {line for line in squeezed if len(line[1]) >= _LINE_CHARACTERS}


def _squeezed(line: str) -> str:
    """A formatter may have moved the white space between the edit and the commit."""
    return "".join(line.split())


def _written(steps: Iterable[_Step]) -> set[_Line]:
    return {line for step in steps for line in step.lines}


def _once_each(findings: Iterable[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.thread.key, finding)
    return list(first.values())
