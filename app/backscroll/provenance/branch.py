"""The story of a branch: its threads, commits, pull requests, files and cost."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.library.prices import Cost
from backscroll.library.usage import branch_of
from backscroll.provenance.blame import conversation_of, runs_commit
from backscroll.provenance.branch_commits import (
    BranchCommit,
    CommitCall,
    Standing,
    recorded_commits,
    with_repository,
)
from backscroll.provenance.changes import (
    ChangedFile,
    Edit,
    by_file,
    edits_in,
    name_within,
    own_events,
)
from backscroll.provenance.lookup import local_folders
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.search import never
from backscroll_scanner.model import Event, Kind, State, Thread
from backscroll_scanner.outline import TOOLS, Mark
from backscroll_scanner.places import Project, project_of
from backscroll_scanner.reader_kit.recorder import title_from


class Part(Struct, frozen=True):
    """What one thread did on the branch."""

    thread: Thread
    spans: tuple[range, ...]  # of positions
    started_at: float
    stopped_at: float
    ending: str
    tokens: int
    cost: Cost
    asked: str
    answered: str = ""  # the start of its last reply


class Story(Struct, frozen=True):
    name: str
    project: Project | None
    parts: list[Part]  # the oldest first, without the sub-agents of those listed
    commits: list[BranchCommit]  # the oldest first
    pull_requests: list[str]
    tokens: int
    cost: Cost
    files: list[ChangedFile] | None = None  # None until the transcripts have been read
    standing: Standing | None = None  # None without the repository
    trouble: str = ""  # why the repository could not be read

    @property
    def latest(self) -> Thread:
        """The thread in which the work stopped."""
        return max(self.parts, key=lambda part: part.stopped_at).thread


def threads_by_project(threads: Iterable[Thread], name: str) -> dict[Project | None, list[Thread]]:
    """Give those that worked on a branch of this name."""
    projects: dict[str, Project] = {}  # clones may spell the name of one project differently
    found = defaultdict(list)
    for thread in threads:
        if _spans(thread, name) or any(commit.branch == name for commit in thread.commits):
            project = project_of(thread)
            found[project and projects.setdefault(project.id, project)].append(thread)
    return dict(found)


def stories_of(library: Library, name: str, project: str | None = None) -> list[Story]:
    """Give one for each project with such a branch, or for those of this name or id."""
    name = name.removeprefix("refs/heads/")
    found = threads_by_project(library.threads(), name)
    return [
        Teller(library, name, threads).story()
        for each, threads in found.items()
        if project is None or (each and fold(project) in (fold(each.name), fold(each.id)))
    ]


class Teller:
    """Tells the story of one branch from the threads that `threads_by_project` gives for it."""

    def __init__(self, library: Library, name: str, threads: Sequence[Thread]) -> None:
        self._library = library
        self._name = name
        self._threads = threads
        self._parts = sorted(map(self._part, threads), key=lambda part: part.started_at)

    def outline(self) -> Story:
        """Give what is known without reading a transcript or the repository."""
        name, by_key = self._name, {thread.key: thread for thread in self._threads}
        spent = [
            u for thread in self._threads for u in thread.usage if branch_of(thread, u) == name
        ]
        stayed = (part.thread for part in self._parts if not part.thread.stints)
        return Story(
            name,
            project_of(self._threads[0]),
            [part for part in self._parts if conversation_of(part.thread, by_key) is part.thread],
            recorded_commits(self._library, self._threads, name),
            list(dict.fromkeys(url for thread in stayed for url in thread.pull_requests)),
            sum(usage.tokens.total for usage in spent),
            self._library.prices.cost(spent),
        )

    def story(self, cancelled: Callable[[], bool] = never) -> Story:
        story = self.outline()
        edits: list[Edit] = []
        calls: list[CommitCall] = []
        pull_requests: list[str] = []
        for part in self._parts:
            if cancelled():
                return story
            thread = part.thread
            events = list(own_events(self._library, thread))
            own = [each for each in events if any(each[0] in span for span in part.spans)]
            edits += (edit for edit in edits_in(thread, own) if name_within(edit.path, thread))
            calls += (CommitCall(thread, at, e.time, e.input) for at, e in own if runs_commit(e))
            pull_requests += (url for url in thread.pull_requests if _is_of(part, url, events))
        story = replace(
            story,
            parts=[self._with_words(part) for part in story.parts],
            files=sorted(by_file(edits), key=lambda file: file.name),
            pull_requests=list(dict.fromkeys(pull_requests)),
        )
        if (folder := next(local_folders(self._threads), None)) is None:
            return story
        try:
            standing, commits = with_repository(
                self._library, self._threads, folder, self._name, story.commits, calls
            )
        except UserError as error:
            return replace(story, trouble=str(error))
        return replace(story, standing=standing, commits=commits)

    def _part(self, thread: Thread) -> Part:
        spans = _spans(thread, self._name)
        if not spans:  # it only committed to the branch, from another worktree
            made = (commit for commit in thread.commits if commit.branch == self._name)
            spans = tuple(range(commit.position, commit.position + 1) for commit in made)
        stints = {stint.start: stint for stint in thread.stints[1:]}
        arrival, departure = stints.get(spans[0].start), stints.get(spans[-1].stop)
        spent = [usage for usage in thread.usage if branch_of(thread, usage) == self._name]
        return Part(
            thread,
            spans,
            (arrival and arrival.time) or thread.started_at,
            (departure and departure.time) or thread.updated_at,
            f"Moved to {departure.branch or 'no branch'}" if departure else _ending(thread),
            sum(usage.tokens.total for usage in spent),
            self._library.prices.cost(spent),
            thread.title,
        )

    def _with_words(self, part: Part) -> Part:
        start, stop = part.spans[0].start, part.spans[-1].stop
        with self._library.transcript(part.thread) as transcript:
            outline = transcript.outline()
            # If work comes before any prompt, the thread changed branch in the middle of a turn.
            first = outline.after(start - 1, Mark.USER, Mark.ASSISTANT, *TOOLS)
            prompt = outline.before((start if first is None else first) + 1, Mark.USER)
            reply = outline.before(stop, Mark.ASSISTANT)

            def words(at: int | None) -> str:
                events = [] if at is None else transcript.events(at, at + 1)
                return title_from("".join(event.text for event in events if not event.inherited))

            answered = words(reply) if reply is not None and reply >= start else ""
            return replace(part, asked=words(prompt) or part.asked, answered=answered)


def _spans(thread: Thread, name: str) -> tuple[range, ...]:
    if not thread.stints:
        return (range(thread.events),) if thread.current_branch == name else ()
    branches = [stint.branch for stint in thread.stints]
    if thread.current_branch == name and name not in branches:  # as a side store says
        branches[-1] = name
    starts = [0, *(stint.start for stint in thread.stints[1:]), thread.events]
    return tuple(range(*starts[n : n + 2]) for n, branch in enumerate(branches) if branch == name)


def _is_of(part: Part, url: str, events: Sequence[tuple[int, Event]]) -> bool:
    """A pull request belongs to the branch on which its thread first met it."""
    met = (at for at, e in events if url in (e.output if e.kind is Kind.TOOL else e.text))
    position = next(met, part.thread.events - 1)
    return any(position in span for span in part.spans)


def _ending(thread: Thread) -> str:
    if thread.state is State.RUNNING:
        return "Running"
    if thread.cause:
        return thread.cause.label
    return "Ending not recorded" if thread.ending_unknown or not thread.complete else "Completed"
