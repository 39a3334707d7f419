"""All that must be remembered of a thread to go on reading it."""

from msgspec import Struct, field

from backscroll_scanner.model import (
    Cause,
    Checkout,
    Commit,
    Origin,
    Problem,
    ResumeHints,
    Stint,
    Tokens,
)
from backscroll_scanner.reader_kit.branches import BranchTrail


class Facts(Struct, omit_defaults=True):
    """What a reader says about the thread as a whole. It sets these directly."""

    id: str = ""  # the entry's name unless set
    title: str = ""  # the user's or the agent's; without one, the first prompt stands in
    fallback_title: str = ""  # for a thread without a typed prompt, such as a sub-agent's
    cwd: str | None = None
    latest_cwd: str | None = None  # set by `Recorder.work_in`
    folders: list[str] = []  # likewise
    work_host: str | None = None
    pull_requests: list[str] = []  # set by `Recorder.link_pull_request`
    commit: str | None = None
    remote_url: str | None = None
    started_at: float | None = None
    parent_id: str | None = None
    parent_origin: Origin | None = None
    spawned: bool = False
    archived: bool = False
    headless: bool = False
    may_lack_tokens: bool = False  # if none are counted, they are unknown rather than 0
    may_lack_ending: bool = False  # a turn left open may be running, but is not called killed
    hidden: bool = False  # turned out to be no thread
    open_approvals: list[str] = []  # the ids of requests that the person has yet to answer
    retention_days: int | None = None
    resume: ResumeHints = ResumeHints()


class Turn(Struct, array_like=True):
    start: int
    ended: bool = False
    cause: Cause | None = None
    replied: bool = False
    ending_unknown: bool = False


class OpenCall(Struct, array_like=True):
    id: str
    name: str
    position: int
    time: float | None
    opens_pull_request: bool = False


class Cursor(Struct):
    facts: Facts = field(default_factory=Facts)
    branches: BranchTrail = field(default_factory=BranchTrail)
    stints: list[Stint] = []
    commits: list[Commit] = []
    committing: dict[int, str] = {}  # the latest commands that commit, by position
    count: int = 0
    turns: list[Turn] = []
    open_calls: list[OpenCall] = []
    early_results: dict[str, int] = {}  # positions of this turn's results that have no call yet
    first_prompt: tuple[int, str] | None = None
    first_time: float | None = None
    last_time: float | None = None
    inheriting: bool = False
    models: list[str] = []
    tools: tuple[str, ...] | None = None
    usage: dict[tuple[str, str, str], Tokens] = {}  # by day, model and branch
    unread: dict[str, int] = {}
    skipped_lines: int = 0
    problems: list[Problem] = []
    checkouts: dict[str, Checkout] = {}  # by folder
    reader_state: bytes = b""
