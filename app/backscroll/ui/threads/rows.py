"""What a row of the list says."""

import time
from collections.abc import Sequence

from msgspec import Struct

from backscroll.library.liveness import NEEDS
from backscroll.text import counted, moment
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import Word
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import place_of, project_of
from backscroll_scanner.readers.registry import READERS

_UNITS = (
    ("y", 31_536_000),
    ("mo", 2_592_000),
    ("w", 604_800),
    ("d", 86_400),
    ("h", 3600),
    ("m", 60),
)
_LEAST_OVERLAP = 12  # characters; less of the title in a snippet is chance


class ThreadRow(Struct, frozen=True, gc=False):
    """A thread, or the fold of one project's scripted runs on one day."""

    key: str
    hit: Hit  # of a fold, its newest run
    depth: int = 0
    children: int = 0  # sub-agents
    unfolded: bool | None = None
    runs: tuple[Hit, ...] = ()
    heading: str = ""  # of the day, week or month that begins with this row

    @property
    def thread(self) -> Thread:
        return self.hit.thread

    @property
    def threads(self) -> list[Thread]:
        """Those that an action on the row is meant for."""
        return [hit.thread for hit in self.runs or (self.hit,)]

    @property
    def title(self) -> str:
        if self.runs:
            return counted(len(self.runs), "scripted run")
        return self.thread.title or "Untitled thread"

    @property
    def project(self) -> str:
        project = project_of(self.thread)
        return project.name if project else ""

    @property
    def worktree(self) -> str:
        """Empty if its name says no more than the project and the branch do."""
        place, branch = place_of(self.thread), self.thread.current_branch or ""
        name = place.casefold()
        is_said = branch.replace("/", "-").casefold().endswith(name)
        return "" if is_said or self.project.casefold() == name else place

    @property
    def snippet(self) -> str:
        """The text around the hit, less what the title says already."""
        snippet, title = self.hit.snippet, " ".join(self.thread.title.split()).rstrip("…")
        text = snippet.strip("…")
        if not (text and title):
            return snippet
        if text in title:
            return ""
        if title in text:
            repeated = text.index(title) + len(title)
        else:
            lengths = range(len(title), _LEAST_OVERLAP - 1, -1)
            repeated = next((each for each in lengths if text.startswith(title[-each:])), 0)
        rest = text[repeated:].lstrip(" .,:;")
        return rest and f"…{rest}" if repeated else snippet

    @property
    def text(self) -> str:
        fold = {True: "expanded", False: "collapsed", None: ""}[self.unfolded]
        parts = (self.title, *self._facts(), age(self.thread.updated_at), self.snippet, fold)
        return f"{self.heading}. " * bool(self.heading) + ", ".join(filter(None, parts))

    @property
    def tip(self) -> str:
        thread = self.thread
        lines = (self.title, " · ".join(self._facts()), thread.cwd, moment(thread.updated_at))
        return "\n".join(filter(None, lines))

    def _facts(self) -> list[str]:
        thread = self.thread
        if self.runs:
            return [self.project] if self.project else []
        facts = (
            state_in_words(thread),
            thread.asks,
            READERS[thread.agent].label,
            self.project,
            self.worktree,
            thread.branch if not thread.inferred_branch else f"{thread.inferred_branch} (inferred)",
            thread.host,
            counted(thread.prompts, "prompt") if thread.complete else "not read yet",
            not self.hit.exact and "close match",
            self.children and counted(self.children, "sub-agent"),
            thread.headless and "scripted run",
            thread.offline and "offline",
            thread.starred and "starred",
            thread.archived and "archived",
            *thread.tags,
        )
        return [fact for fact in dict.fromkeys(facts) if fact and isinstance(fact, str)]


def words_in(hit: Hit, sought: Sequence[Word]) -> Sequence[Word]:
    """Give the words to highlight: those that best match found, else those that were typed."""
    if hit.traced:
        return ()
    parts = sought[0].parts if sought else frozenset()
    return tuple(Word(text, parts=parts) for text in hit.words) or sought


def state_in_words(thread: Thread) -> str:
    """Empty for a healthy thread."""
    if thread.state is State.COMPLETED:
        return ""
    if thread.waiting:
        return NEEDS[thread.waiting]
    if thread.cause is None or thread.state is State.RUNNING:
        return thread.state.capitalize()
    return thread.cause.label


def age(then: float) -> str:
    seconds = time.time() - then
    return next(
        (f"{int(seconds // size)}{unit}" for unit, size in _UNITS if seconds >= size), "now"
    )
