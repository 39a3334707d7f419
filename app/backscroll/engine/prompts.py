"""The engine's words to the model, which live in the resources."""

from importlib.resources import files
from string import Template


def prompt(name: str, **values: str) -> str:
    text = (files("backscroll_resources") / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return Template(text.strip()).substitute(values)
