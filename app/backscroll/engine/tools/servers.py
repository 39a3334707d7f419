"""Which MCP servers the user has named. Only the user's own settings can name one."""

import os
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct, field

from backscroll.engine.regular_files import read_regular
from backscroll.errors import UserError
from backscroll.storage import folders
from backscroll.storage.settings import McpServer
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.files import LocalFiles, slashed


class Server(McpServer, frozen=True):
    """With the rarer keys, which only the engine needs."""

    cwd: str | None = None
    env_vars: tuple[str, ...] = ()  # passed on from our environment
    http_headers: dict[str, str] = field(default_factory=dict)
    bearer_token_env_var: str | None = None
    enabled_tools: tuple[str, ...] | None = None
    startup_timeout_sec: float = 20
    tool_timeout_sec: float = 60

    def allows(self, tool: str) -> bool:
        listed = self.enabled_tools is None or tool in self.enabled_tools
        return listed and tool not in self.disabled_tools


class _Document(Struct):
    mcp_servers: dict[str, Server] = {}


def servers_in(path: Path) -> dict[str, Server]:
    try:
        document = tomllib.loads(read_regular(path).decode("utf-8-sig"))
        return msgspec.convert(document, _Document).mcp_servers
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"The integrations in {path} cannot be read: {error}") from error


def settings_files(origin: Origin | None) -> list[Path]:
    """Give the files for a thread that began in `origin`; a later one's names win."""
    agents_file = own_agent_files().get(origin) if origin else None
    return [*filter(None, [agents_file]), folders.settings_file()]


def own_agent_files() -> dict[Origin, Path]:
    """These come from the user's home and environment: never from a history or an added folder."""
    home = Home(slashed(Path.home()), os.environ)
    found = {}
    for reader in READERS.values():
        for root in reader.roots(home):
            origin = Origin(None, reader.agent, LocalFiles().resolve(root))
            if file := reader.integrations_file(Thread("", "", origin, "", "", 0, 0, 0)):
                found[origin] = Path(file)
    return found
