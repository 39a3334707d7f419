"""Every agent that Backscroll reads."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from backscroll_scanner.reader_kit.reader import Reader

# Each is also the name of a module in this package that has a `READER`.
_AGENTS = (
    "codex",
    "claude",
    "gemini",
    "opencode",
    "copilot",
    "pi",
    "qwen",
    "cline",
    "kilo",
    "vscode",
    "cursor",
    "antigravity",
    "hermes",
    "taskflow",
    "openhuman",
    "backscroll",
)


class _Readers(Mapping[str, Reader]):
    """A reader is imported when first asked for, so the window starts without the unused ones."""

    def __getitem__(self, agent: str) -> Reader:
        return _imported(agent)

    def __iter__(self) -> Iterator[str]:
        return iter(_AGENTS)

    def __len__(self) -> int:
        return len(_AGENTS)


@cache
def _imported(agent: str) -> Reader:
    if agent not in _AGENTS:
        raise KeyError(agent)
    reader: Reader = import_module(f"backscroll_scanner.readers.{agent}").READER
    return reader


READERS = _Readers()
