"""Icons, themes, templates and prompts."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def path(name: str) -> Path:
    return _FOLDER / name


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")
