"""What a conversation tells its child process, as JSON lines. The answers are `Update`s."""

from msgspec import Struct

from backscroll.storage.settings import Provider
from backscroll_scanner.model import Thread


class EngineOptions(Struct, frozen=True):
    """Overrides of the `[engine]` settings, and of the thread's folder."""

    provider: Provider | None = None
    model: str | None = None
    base_url: str | None = None
    cwd: str | None = None


class Open(Struct, frozen=True):
    """The first line."""

    thread: Thread
    options: EngineOptions
    continuation_id: str | None = None  # the thread that an earlier child wrote to


class Send(Struct, frozen=True, tag=True):
    message: str | None


class Approve(Struct, frozen=True, tag=True):
    id: str
    approved: bool


class Stop(Struct, frozen=True, tag=True):
    pass


Request = Send | Approve | Stop
