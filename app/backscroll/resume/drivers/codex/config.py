"""What Codex's own settings say about a thread, on the thread's host."""

import tomllib

from backscroll.resume.drivers import host_files
from backscroll.system.machine import Machine
from backscroll_scanner.model import Thread
from backscroll_scanner.reader_kit.values import as_dict

_BUILT_IN_PROVIDERS = ("openai", "ollama", "lmstudio", "amazon-bedrock")


def file_of(thread: Thread) -> str:
    return f"{thread.origin.path}/config.toml"


def missing_provider(thread: Thread) -> str | None:
    """Name the thread's model provider if the settings lack it. It blocks."""
    provider = thread.resume.model_provider
    if not provider or provider in _BUILT_IN_PROVIDERS:
        return None
    try:
        settings = tomllib.loads(host_files.text_of(Machine(thread.host), file_of(thread)))
    except (ValueError, RecursionError):  # Codex will say what is wrong with the file
        return None
    return None if provider in as_dict(settings.get("model_providers")) else provider
