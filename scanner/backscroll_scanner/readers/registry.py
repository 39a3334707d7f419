"""Every agent that Backscroll reads."""

from backscroll_scanner.readers import (
    backscroll,
    claude,
    codex,
    copilot,
    gemini,
    hermes,
    opencode,
    openhuman,
    pi,
    qwen,
    taskflow,
)
from backscroll_scanner.reading.reader import Reader

_MODULES = (
    codex,
    claude,
    gemini,
    opencode,
    copilot,
    pi,
    qwen,
    hermes,
    taskflow,
    openhuman,
    backscroll,
)

READERS: dict[str, Reader] = {module.READER.agent: module.READER for module in _MODULES}
