"""Which MCP servers the user has named. Only the user's own settings can name one."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct, field

from backscroll.errors import UserError
from backscroll.storage import folders
from backscroll.storage.settings import McpServer
from backscroll_scanner.model import Origin, Thread
from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.reader_kit.values import as_dict
from backscroll_scanner.readers.registry import READERS
from backscroll_scanner.sources.files import LocalFiles, slashed
from backscroll_scanner.sources.regular import read_regular

# What programs need to find their tools, a proxy and its certificates. Secrets must be named.
_PASSED_ON = re.compile(
    r"PATH|LANG|LC_\w+|TZ|TMP(DIR)?|XDG_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY|SSH_AUTH_SOCK"
    r"|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|REQUESTS_CA_BUNDLE|DOCKER_HOST|(JAVA|VOLTA|PNPM|CARGO|RUSTUP)_HOME|(NVM|ASDF_DATA)_DIR",
    re.IGNORECASE,
)


class Variable(Struct, frozen=True):
    name: str


class Server(McpServer, frozen=True):
    """With the rarer keys, which only the engine needs."""

    cwd: str | None = None
    env_vars: tuple[str | Variable, ...] = ()  # passed on from the user's environment
    http_headers: dict[str, str] = field(default_factory=dict)
    env_http_headers: dict[str, str] = field(default_factory=dict)  # each names a variable
    bearer_token_env_var: str | None = None
    enabled_tools: tuple[str, ...] | None = None
    startup_timeout_sec: float = 20
    tool_timeout_sec: float = 60
    mistake: str = ""  # why its table could not be read

    def allows(self, tool: str) -> bool:
        listed = self.enabled_tools is None or tool in self.enabled_tools
        return listed and tool not in self.disabled_tools

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        named = {each if isinstance(each, str) else each.name for each in self.env_vars}
        passed = {k: v for k, v in variables.items() if k in named or _PASSED_ON.fullmatch(k)}
        return passed | self.env

    def headers(self, variables: Mapping[str, str]) -> dict[str, str]:
        headers = dict(self.http_headers)
        for header, name in self.env_http_headers.items():
            if value := variables.get(name, "").strip():
                headers[header] = value
        if token := variables.get(self.bearer_token_env_var or "", "").strip():
            headers["Authorization"] = f"Bearer {token}"
        return headers


class _Document(Struct):
    mcp_servers: dict[str, object] = {}


def servers_in(path: Path) -> dict[str, Server]:
    """A table with a mistake costs only its own server."""
    try:
        document = tomllib.loads(read_regular(path).decode("utf-8-sig"))
        tables = msgspec.convert(document, _Document).mcp_servers
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"The integrations in {path} cannot be read: {error}") from error
    return {name: _server(table) for name, table in tables.items()}


def _server(table: object) -> Server:
    try:
        return msgspec.convert(table, Server)
    except msgspec.ValidationError as error:
        enabled = as_dict(table).get("enabled") is not False
        return Server(enabled=enabled, mistake=str(error).replace("`$.", "`"))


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
