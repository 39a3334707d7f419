"""The immutable values that every other part speaks in. Times are seconds since 1970."""

from enum import StrEnum
from hashlib import blake2b
from typing import TypedDict

from msgspec import Struct


class Kind(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    REASONING = "reasoning"
    CONTEXT = "context"  # injected, not typed
    TOOL = "tool"
    ERROR = "error"
    DIVIDER = "divider"


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNFINISHED = "unfinished"


class Action(StrEnum):
    """What a tool does, whatever its agent calls it."""

    RUN = "run"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    WEB = "web"
    DELEGATE = "delegate"
    OTHER = "other"


class Divider(StrEnum):
    COMPACTION = "compaction"  # its text is the summary, or empty if that cannot be read
    BRANCH = "branch"
    ROLLBACK = "rollback"
    GAP = "gap"  # something is missing here
    FORK = "fork"  # inherited history ends here
    TOOLS = "tools"  # the list of declared tools changed


class State(StrEnum):
    COMPLETED = "completed"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    RUNNING = "running"


class Waiting(StrEnum):
    """What a running agent needs from the user."""

    APPROVAL = "approval"
    QUESTION = "question"


class Cause(StrEnum):
    USAGE_LIMIT = "usage_limit"
    RATE_LIMIT = "rate_limit"
    AUTH = "auth"
    CONTEXT_OVERFLOW = "context_overflow"
    PROVIDER_ERROR = "provider_error"
    NETWORK = "network"
    NO_PROGRESS = "no_progress"
    TASK_FAILED = "task_failed"
    STOPPED_BY_USER = "stopped_by_user"
    KILLED = "killed"
    UNKNOWN = "unknown"

    @property
    def state(self) -> State:
        interrupted = self in (Cause.STOPPED_BY_USER, Cause.KILLED)
        return State.INTERRUPTED if interrupted else State.FAILED

    @property
    def label(self) -> str:
        return _CAUSE_LABELS[self]


_CAUSE_LABELS = {
    Cause.USAGE_LIMIT: "Usage limit",
    Cause.RATE_LIMIT: "Rate limit",
    Cause.AUTH: "Login refused",
    Cause.CONTEXT_OVERFLOW: "Context full",
    Cause.PROVIDER_ERROR: "Provider error",
    Cause.NETWORK: "Network error",
    Cause.NO_PROGRESS: "No progress",
    Cause.TASK_FAILED: "Task failed",
    Cause.STOPPED_BY_USER: "Stopped by you",
    Cause.KILLED: "Ended mid-turn",
    Cause.UNKNOWN: "Unknown error",
}


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where a record lies in a history, so that it can be fetched on request."""

    file: int = 0  # see `file_tag`
    offset: int = 0
    length: int = 0
    row: str = ""  # for readers whose records are no byte ranges


class Image(Struct, frozen=True, array_like=True, gc=False):
    place: Place
    number: int = 0  # among the images of that record


class FileChange(Struct, frozen=True, array_like=True, gc=False):
    path: str
    diff: str = ""  # hunks of a unified diff, without the two file lines


class Failure(Struct, frozen=True, omit_defaults=True):
    """Why a turn ended badly, as recorded."""

    cause: Cause
    message: str = ""
    resets_at: float | None = None
    # What the agent itself saved at that moment, as JSON; empty if it saved none.
    memory: bytes = b""
    memory_is_present_state: bool = False  # shared and current, rather than of that moment
    tool_log: tuple["Event", ...] = ()  # stands in for the turn's tool events
    tools: tuple[str, ...] = ()
    files_changed: tuple[str, ...] = ()
    branch: str | None = None
    commit: str | None = None


class Event(Struct, frozen=True, omit_defaults=True, gc=False):
    """One step of a transcript. A call and its result are one event."""

    kind: Kind
    text: str = ""
    time: float | None = None
    place: Place | None = None
    images: tuple[Image, ...] = ()
    inherited: bool = False  # a fork got it from its parent
    undone: bool = False
    omitted: int = 0  # characters cut from the middle of an overlong text, input or output

    name: str = ""
    action: Action = Action.OTHER
    input: str = ""  # the command line for RUN; else the path, patch or arguments, readably
    output: str = ""
    status: Status | None = None
    outcome_unknown: bool = False  # the call is over, so it is OK, but how it went is not recorded
    declined: bool = False  # the person or a policy refused it, so it FAILED
    steps: str = ""  # what a sub-agent did for this call, if it has no thread of its own
    child_id: str = ""  # the id of the thread that this call spawned
    exit_code: int | None = None
    duration: float | None = None
    changes: tuple[FileChange, ...] = ()
    result_place: Place | None = None

    failure: Failure | None = None  # on an ERROR that ended its turn
    divider: Divider | None = None
    tools: tuple[str, ...] = ()  # on a TOOLS divider: the whole new list

    @property
    def changed_files(self) -> tuple[str, ...]:
        return tuple(change.path for change in self.changes) if self.status is Status.OK else ()


class EventDetails(TypedDict, total=False):
    """The fields of an event that may be given wherever one is made."""

    images: tuple[Image, ...]
    outcome_unknown: bool
    declined: bool
    steps: str
    child_id: str
    exit_code: int | None
    duration: float | None
    changes: tuple[FileChange, ...]


class EventFields(EventDetails, total=False):
    """All that a reader may set on an event, its kind and text aside."""

    place: Place | None
    name: str
    action: Action
    input: str
    output: str
    status: Status | None
    result_place: Place | None
    failure: Failure | None
    divider: Divider | None
    tools: tuple[str, ...]


class Tokens(Struct, frozen=True, array_like=True, gc=False):
    """Tokens by kind. No token is of two kinds, so `input` leaves out what was cached."""

    input: int = 0
    output: int = 0  # reasoning included
    cache_read: int = 0
    cache_write: int = 0
    unsorted: int = 0  # recorded only as a total

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write + self.unsorted

    def __bool__(self) -> bool:
        return self != _NO_TOKENS

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.unsorted + other.unsorted,
        )

    def __sub__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input - other.input,
            self.output - other.output,
            self.cache_read - other.cache_read,
            self.cache_write - other.cache_write,
            self.unsorted - other.unsorted,
        )


_NO_TOKENS = Tokens()


class Usage(Struct, frozen=True, array_like=True, gc=False):
    """What a thread spent on one day, with one model, on one branch. Unknown ones are empty."""

    day: str  # local, as 2026-10-01
    model: str
    branch: str
    tokens: Tokens


class Commit(Struct, frozen=True, array_like=True, gc=False):
    """One that a thread made, as its history tells."""

    hash: str  # often short
    subject: str
    branch: str
    position: int  # of the call
    time: float | None

    def is_named(self, name: str) -> bool:
        """Either hash may be the shorter one."""
        return self.hash.startswith(name) or name.startswith(self.hash)


class Stint(Struct, frozen=True, array_like=True, gc=False):
    """A thread's stay on one branch, which lasts until the next begins."""

    branch: str
    start: int  # a position
    time: float | None


class Origin(Struct, frozen=True, array_like=True, gc=False):
    """An agent's folder, named as its own machine names it."""

    host: str | None
    agent: str
    path: str

    def key_of(self, thread_id: str) -> str:
        identity = "\0".join((self.host or "", self.path, thread_id))
        digest = blake2b(identity.encode(errors="surrogatepass"), digest_size=8)
        return f"{self.agent}-{digest.hexdigest()}"


class Checkout(Struct, frozen=True, array_like=True, gc=False):
    repository: str  # the main work tree
    worktree: str  # the top of this one
    remote_url: str | None
    is_guess: bool = False  # the folder was gone when it was first looked for


class Clone(Struct, frozen=True, array_like=True, gc=False):
    folder: str
    remote_url: str | None = None


class ResumeHints(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a thread's own reader and driver need to resume it, beyond its id and folder."""

    path: str = ""  # a file, folder or database that the agent's program must be pointed at
    profile: str = ""
    model_provider: str = ""
    agent_version: str = ""
    obstacle: str = ""  # why the agent itself cannot resume it, as its reader calls that


class Thread(Struct, frozen=True, array_like=True, gc=False):
    key: str
    id: str
    origin: Origin
    file: str
    title: str
    started_at: float
    updated_at: float  # of the last message
    modified_at: float  # of its files
    state: State = State.COMPLETED
    cause: Cause | None = None
    unfinished: bool = False  # its last turn has no recorded end, so it may be running
    silent: bool = False  # its last turn completed without a reply
    ending_unknown: bool = False  # its last turn is over, so it is COMPLETED, but how is not known
    tokens_unknown: bool = False
    complete: bool = True  # False until it has been read to its end, and its counts are final
    cwd: str | None = None
    latest_cwd: str | None = None
    folders: tuple[str, ...] = ()  # every other folder that it worked in
    work_host: str | None = None  # where it works, if not on the host that has its file
    branch: str | None = None
    branches: tuple[str, ...] = ()
    inferred_branch: str | None = None
    inferred_branches: tuple[str, ...] = ()
    stints: tuple[Stint, ...] = ()  # none if it stayed on one branch
    commit: str | None = None  # checked out when it began
    commits: tuple[Commit, ...] = ()
    remote_url: str | None = None
    repository: str | None = None  # the main work tree that `cwd` belonged to when last seen
    worktree: str | None = None  # the top of the work tree that holds `cwd`
    other_clones: tuple[Clone, ...] = ()  # further projects that it is found under
    models: tuple[str, ...] = ()  # the latest last
    pull_requests: tuple[str, ...] = ()  # URLs
    parent_id: str | None = None
    parent_origin: Origin | None = None  # if the parent is of another agent, folder or host
    spawned: bool = False
    archived: bool = False
    headless: bool = False
    kept: bool = False  # read from Backscroll's own copy
    prompts: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    skipped_lines: int = 0
    unread: tuple[tuple[str, int], ...] = ()  # kinds of record that its reader does not know
    events: int = 0
    bytes: int | None = None  # of its own files; None in a shared database
    usage: tuple[Usage, ...] = ()
    tools: tuple[str, ...] = ()  # declared to an unfinished turn, which has no error to carry them
    retention_days: int | None = None  # as set in its agent, in place of the agent's default
    approval_pending: bool = False  # its history records a request, and no answer
    resume: ResumeHints = ResumeHints()

    # Set by the index.
    row: int = 0
    revision: int = 0  # grows whenever anything of the thread changes

    # Worked out when asked, and never stored in the index.
    waiting: Waiting | None = None
    asks: str = ""  # what it waits about, on one line, if that is known
    offline: bool = False
    starred: bool = False
    dismissed: bool = False
    tags: tuple[str, ...] = ()

    @property
    def agent(self) -> str:
        return self.origin.agent

    @property
    def host(self) -> str | None:
        return self.origin.host

    @property
    def current_branch(self) -> str | None:
        return self.inferred_branch or self.branch

    @property
    def parent_key(self) -> str | None:
        if self.parent_id is None:
            return None
        return (self.parent_origin or self.origin).key_of(self.parent_id)

    @property
    def tokens(self) -> int:
        return sum(usage.tokens.total for usage in self.usage)

    @property
    def tokens_by_kind(self) -> Tokens:
        return sum((usage.tokens for usage in self.usage), Tokens())

    @property
    def all_folders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.cwd, *self.folders, self.latest_cwd))))


class Problem(Struct, frozen=True, array_like=True):
    """Something that could not be read."""

    file: str
    cause: str
    line: int | None = None


class Command(Struct, frozen=True):
    """A program to run on a thread's host. It is quoted once, at the edge."""

    argv: tuple[str, ...]
    cwd: str | None = None
    env: dict[str, str] = {}
    asks_folder: bool = False  # it needs a folder that the history does not record
    # A command that only opens an editor runs on this machine, and needs no terminal.
    editor: str = ""
    next_step: str = ""  # how to find the thread there
