"""Every agent that Backscroll reads."""

from importlib import import_module
from importlib.util import find_spec

from backscroll_scanner.reading.reader import Reader

_AGENTS = "codex claude gemini opencode copilot pi qwen hermes taskflow openhuman backscroll"

_NAMES = [f"backscroll_scanner.readers.{agent}" for agent in _AGENTS.split()]
_MODULES = [import_module(name) for name in _NAMES if find_spec(name)]
READERS: dict[str, Reader] = {m.READER.agent: m.READER for m in _MODULES if hasattr(m, "READER")}
