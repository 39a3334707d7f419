"""What must be remembered between the lines of `events.jsonl`."""

from msgspec import Struct, field

from backscroll_scanner.model import FileChange, Place
from backscroll_scanner.reader_kit.retries import Retries
from backscroll_scanner.reader_kit.tail import Tail
from backscroll_scanner.readers.copilot.usage import Meter

REMEMBERED = 64  # of each kind below


class State(Struct, array_like=True):
    tail: Tail = field(default_factory=Tail)
    retries: Retries = field(default_factory=Retries)
    meter: Meter = field(default_factory=Meter)
    copied_until: int = 0
    cwd: str = ""
    model: str = ""  # as chosen; older versions do not name it in a reply
    refusal: str = ""  # of a call, unless the model has spoken since
    questions: list[str] = []  # the ids of the latest calls that ask the person
    assets: dict[str, Place] = {}  # images, which precede the message that attaches them
    delegations: dict[str, int] = {}  # positions of calls, by their ids and their sub-agents'
    background: dict[str, int] = {}  # likewise, by the shell or agent that they left running
    subagent_edits: dict[str, tuple[FileChange, ...]] = {}  # asked for, by the call's id
