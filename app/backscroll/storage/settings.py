"""`config.toml`: read strictly, and changed without losing the user's comments."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct, field

from backscroll.errors import UserError
from backscroll.storage import atomic, documents, folders
from backscroll_scanner.sources.regular import read_regular
from backscroll_scanner.sources.source import Source

FORMAT = 1

Provider = Literal["openai", "openai-chat", "anthropic"]
Way = Literal["terminal", "engine", "agent"]
_Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class EngineSettings(Struct, frozen=True):
    provider: Provider | None = None
    model: str | None = None
    base_url: str | None = None
    context_tokens: Annotated[int, msgspec.Meta(gt=0)] | None = None  # None: ask the server


class McpServer(Struct, frozen=True):
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str | None = None
    enabled: bool = True
    disabled_tools: tuple[str, ...] = ()


class ResumeSettings(Struct, frozen=True):
    terminal: str | None = None  # a known terminal's name, or a command line
    tmux: bool = False  # resume inside tmux on other hosts
    ways: dict[str, Way] = {}  # what a click on Resume does, by agent
    trusted: dict[str, tuple[str, ...]] = {}  # by agent: FOLDER or HOST:FOLDER, to start it in


class IndexSettings(Struct, frozen=True):
    tool_output: bool = True  # false keeps only the start and end of each output


class KeepSettings(Struct, frozen=True):
    agents: tuple[str, ...] = ()  # keep a copy of all their threads


class WindowSettings(Struct, frozen=True):
    theme: Literal["system", "light", "dark"] = "system"
    notifications: bool = True


class Price(Struct, frozen=True):
    """In US dollars for a million tokens. Cached input costs what input does, unless given."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


class Settings(Struct, frozen=True):
    sources: tuple[Source, ...] = ()
    engine: EngineSettings = field(default_factory=EngineSettings)
    mcp_servers: dict[str, McpServer] = {}
    resume: ResumeSettings = field(default_factory=ResumeSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    keep: KeepSettings = field(default_factory=KeepSettings)
    window: WindowSettings = field(default_factory=WindowSettings)
    prices: dict[str, Price] = {}  # by model


def load() -> Settings:
    path = folders.settings_file()
    return _parse(_read(path), path)


def change(key: Sequence[str], value: object) -> Settings:
    """Set one value, such as `("resume", "terminal")`, or with None remove it."""
    import tomlkit

    path = folders.settings_file()
    with atomic.locked(path):
        text = _read(path)
        before = _parse(text, path)  # a bad file is the user's to mend, and is never written over
        document = tomlkit.parse(text)
        document.setdefault("version", FORMAT)
        table: Any = document
        for name in key[:-1]:
            table = table.setdefault(name, tomlkit.table())
        if value is None:
            table.pop(key[-1], None)
        else:
            _require_all_was_read(tomllib.loads(text), before, key, path)
            table[key[-1]] = msgspec.to_builtins(value)
        text = tomlkit.dumps(document)
        settings = _parse(text, path)
        with atomic.replacing(path) as file:
            file.write(text.encode())
    return settings


def _require_all_was_read(raw: Any, typed: Any, key: Sequence[str], path: Path) -> None:
    """Unknown keys elsewhere stay in the file, but one in the value to be replaced would go."""
    for name in key:
        if name not in raw:
            return
        raw, typed = raw[name], typed[name] if isinstance(typed, dict) else getattr(typed, name)
    for unknown in documents.unknown_keys(raw, typed):
        raise UserError(
            f"The settings in {path} have the unknown key `{unknown}` under `{'.'.join(key)}`, "
            "which this change would drop. Mend or remove it first."
        )


def _read(path: Path) -> str:
    try:
        return read_regular(path).decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError) as error:
        raise UserError(f"The settings in {path} cannot be read: {error}") from error


def _parse(text: str, path: Path) -> Settings:
    try:
        document = tomllib.loads(text)
        if isinstance(version := document.get("version"), int) and version > FORMAT:
            raise atomic.from_newer_release(path)
        return msgspec.convert(document, Settings)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        cause = str(error).replace("`$.", "`")
        raise UserError(f"The settings in {path} have a mistake: {cause}") from error
