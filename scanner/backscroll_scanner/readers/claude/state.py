"""What is remembered of a rollout between two reads. All of it stays small."""

from msgspec import Struct, field

from backscroll_scanner.model import Place, Tokens
from backscroll_scanner.reader_kit.lineage import Lineage
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.readers.claude.queue import Queue


class CopyState(Struct, array_like=True):
    inheriting: bool = False
    left_sources: bool = False  # a message was met that no other file has
    awaits_task: bool = False  # a forked sub-agent begins with the reply that started it
    replies: int = 0  # those that `--fork-session` copied, found by looking ahead
    replies_read: int = 0
    records: int = 0
    latest: float = 0.0
    horizons: tuple[float, float] = (0.0, 0.0)  # what `latest` was, at two earlier moments


class CallState(Struct, array_like=True):
    tasks: dict[str, int] = {}  # positions of calls that may hear more, by call id and task id
    prompts: dict[str, int] = {}  # positions of delegating calls, by their prompt's digest
    sidechains: dict[str, int] = {}  # the same, by the uuid of a recent step
    inlined: list[str] = []  # sub-agents whose steps were taken from this file
    step_edits: dict[str, Place] = {}  # a sub-agent's edits that await their results
    plan: tuple[str, str] | None = None  # the id and digest of the latest plan put forward
    plan_went_on: bool = False  # so the interruption that follows is none
    told_to_stop: bool = False
    missing_outputs: list[str] = []


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    lineage: Lineage = field(default_factory=Lineage)
    copies: CopyState = field(default_factory=CopyState)
    calls: CallState = field(default_factory=CallState)
    queue: Queue = field(default_factory=Queue)
    kin: int = 0  # a digest of what other files said about this one when it was read
    side_files: tuple[float, int] = (0.0, 0)  # the newest one's time, and a digest of them all
    prompt_end: int = 0  # the position after the prompt that began the latest turn
    unanswered_since: float | None = None  # the time of that prompt, until the model answers
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    task: str = ""  # what another agent asked of this one
    compaction: int | None = None  # a divider that waits for its summary
    tokens: dict[str, Tokens] = {}  # counted so far, by reply
