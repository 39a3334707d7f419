"""A folder of histories, as the user named it, and how it was doing when last tried."""

from enum import StrEnum

from msgspec import Struct

from backscroll_scanner.model import Origin


class Access(StrEnum):
    LOCAL = "local"
    MOUNT = "mount"
    SFTP = "sftp"
    KEPT = "kept"  # Backscroll's own copies


class Source(Struct, frozen=True, omit_defaults=True):
    path: str  # a home folder, or one agent's folder
    access: Access = Access.LOCAL
    host: str | None = None
    remote_path: str | None = None  # what the host calls a mounted `path`
    mount: str | None = None  # the mount table's name for what was mounted there
    own: bool = False  # the user's home, where agents' environment variables apply

    @property
    def name(self) -> str:
        return f"{self.host}:{self.path}" if self.access is Access.SFTP else self.path

    @property
    def is_local(self) -> bool:
        return self.access in (Access.LOCAL, Access.KEPT)


class Location(Struct, frozen=True):
    """An agent's folder within a source."""

    origin: Origin
    path: str  # as reached through the source


class SourceState(Struct, frozen=True):
    source: Source
    offline: str | None = None  # why it cannot be reached
    last_seen: float | None = None
    locations: tuple[Location, ...] = ()
    tried: tuple[str, ...] = ()  # where agents' folders were looked for
    notice: str | None = None  # such as having fallen back to polling
    tool_output: bool = True  # whether it was indexed with all of it
