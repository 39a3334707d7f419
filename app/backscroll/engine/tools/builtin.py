"""The built-in tools as the model sees them. Each one's docstring is its description."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, get_args

import msgspec
from msgspec import Meta, Struct

from backscroll_scanner.model import Action
from backscroll_scanner.readers.backscroll.records import Declaration

_Path = Annotated[str, Meta(description="Absolute, or relative to the folder", min_length=1)]


class _Builtin(Struct, frozen=True):
    name: ClassVar[str]
    action: ClassVar[Action] = Action.OTHER
    shown: ClassVar[str] = ""  # the argument that stands for the call in a transcript


class Shell(_Builtin, frozen=True):
    """Run a shell command in the folder, and get its output. It has no input, and whatever it
    leaves running in the background ends with it."""

    name, action, shown = "shell", Action.RUN, "command"

    command: Annotated[str, Meta(min_length=1)]
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120


class ReadFile(_Builtin, frozen=True):
    """Read a text file. A long one comes in parts."""

    name, action, shown = "read_file", Action.READ, "path"

    path: _Path
    start_line: Annotated[int, Meta(ge=1)] = 1


class EditFile(_Builtin, frozen=True):
    """Replace old_text, which must occur exactly once in a file, with new_text. Without
    old_text, write new_text as the whole file, which may be new."""

    name, action, shown = "edit_file", Action.EDIT, "path"

    path: _Path
    new_text: str
    old_text: str = ""


class Remember(_Builtin, frozen=True):
    """Save a finding in the thread's memory, which outlives restarts and failures."""

    name = "remember"

    key: str
    value: Annotated[Any, Meta(extra_json_schema={"type": "string"})]


class ToolSearch(_Builtin, frozen=True):
    """Find the tools of integrations by words in their names and descriptions. What it finds
    can be called from then on."""

    name, action, shown = "tool_search", Action.SEARCH, "query"

    query: str


Builtin = Shell | ReadFile | EditFile | Remember | ToolSearch
BUILTINS: dict[str, type[Builtin]] = {tool.name: tool for tool in get_args(Builtin)}


def builtin_declarations(servers: Sequence[str], shell: str) -> list[Declaration]:
    """Integrations are announced here and not in the history, where a revoked one would stay."""
    declarations = []
    for name, tool in BUILTINS.items():
        schema = msgspec.json.schema_components([tool])[1][tool.__name__]
        del schema["title"]
        description = " ".join(schema.pop("description").split())
        if tool is Shell:
            description += f" The shell is {shell}."
        elif tool is ToolSearch:
            description += f" Integrations: {', '.join(servers) or 'none'}."
        declarations.append(Declaration(name, description, schema))
    return declarations
