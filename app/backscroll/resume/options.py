"""What the user chose for one resume."""

from msgspec import Struct

from backscroll.engine.protocol import EngineOptions
from backscroll.storage.settings import Provider
from backscroll_scanner.model import Origin


class ResumeOptions(Struct, frozen=True):
    folder: str | None = None  # on the thread's host, in place of the thread's own
    fork: bool = False
    unarchive: bool = False
    trust: bool = False  # the user trusts the folder, whatever the agent has been told
    start_in: Origin | None = None  # leave the thread alone, and start a new one of this agent's
    brief: str = ""  # with `start_in`: it goes before the first message, and the threads are linked

    # These override the engine's settings.
    provider: Provider | None = None
    model: str | None = None
    base_url: str | None = None

    def for_engine(self) -> EngineOptions:
        return EngineOptions(self.provider, self.model, self.base_url, self.folder)
