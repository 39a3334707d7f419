"""Says what a call asks for, as a person would read it."""

import re
import shlex

from msgspec import Struct

from backscroll_scanner.model import Action, FileChange
from backscroll_scanner.reader_kit import patches
from backscroll_scanner.reader_kit.checkout import branch_after
from backscroll_scanner.reader_kit.plans import option_labels, questions_text, todo_list
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_text,
    embedded,
    readable,
    required,
    texts_of,
)
from backscroll_scanner.readers.codex.javascript import invocations_in

SHELL_TOOLS = {"shell", "shell_command", "exec_command", "local_shell", "container.exec"}
AGENT_TOOLS = {
    "spawn_agent",
    "send_input",
    "send_message",
    "followup_task",
    "wait_agent",
    "list_agents",
    "interrupt_agent",
    "resume_agent",
    "close_agent",
}

_ACTIONS = {
    "view_image": Action.READ,
    "read_file": Action.READ,
    "list_dir": Action.READ,
    "grep_files": Action.SEARCH,
    "tool_search": Action.SEARCH,
}
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?")
_SHELL_PATCH = re.compile(r"""(?:cd ['"]?(?P<folder>[^\n'"&]+?)['"]? && )?apply_?patch\b""")
_ENCRYPTED = re.compile(r"gAAAA[\w=-]+")


class Request(Struct, gc=False):
    name: str
    action: Action
    text: str
    workdir: str | None = None
    changes: tuple[FileChange, ...] = ()
    polls: str | None = None  # the process or script that it waits for
    offered: tuple[str, ...] = ()  # the answers that a question offers
    goal: str = ""  # one that the model sets itself


def request_of(item: Json, folder: str | None) -> Request:
    name = _name_of(item)
    if name == "exec" and "input" in item:
        return _script(as_text(item["input"]), folder)
    given = item.get("input") or item.get("arguments") or item.get("action")
    if "input" not in item:
        arguments = embedded(given)
        given = arguments if arguments or given == "{}" else given
    return _described(name, given or item.get("revised_prompt"), folder)


def command_line(command: object) -> str:
    if isinstance(command, str):
        return command
    words = [as_text(word) for word in as_list(command)]
    if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") and _SHELL.fullmatch(words[0]):
        return words[-1]
    if len(words) == 2 and _SHELL_PATCH.match(words[0]):
        return "\n".join(words)
    return shlex.join(words)


def _name_of(item: Json) -> str:
    if item["type"] not in ("function_call", "custom_tool_call"):
        return as_text(item["type"]).removesuffix("_call")
    name, namespace = required(item, "name", str), as_text(item.get("namespace"))
    if namespace.startswith("mcp__") or namespace == "web":
        return f"{namespace.removesuffix('__')}__{name}"
    return name


def _script(script: str, folder: str | None) -> Request:
    """A script reads as the calls that it makes, if they can be told from its text."""
    steps = [_described(name, given, folder) for name, given in invocations_in(script) or ()]
    if len(steps) < 2:
        return steps[0] if steps else Request("exec", Action.OTHER, script)
    whole = Request(steps[0].name, steps[0].action, "")
    if any(step.name != whole.name for step in steps):
        whole.name, whole.action = "exec", Action.OTHER
    if commands := [step for step in steps if step.action is Action.RUN]:
        moves = (step for step in commands if branch_after(step.text, None) is not None)
        whole.action, whole.workdir = Action.RUN, next(moves, commands[0]).workdir
    whole.text = "\n".join(_as_step_of(whole, step) for step in steps)
    whole.changes = tuple(change for step in steps for change in step.changes)
    whole.polls = next((step.polls for step in steps if step.polls), None)
    whole.goal = next((step.goal for step in steps if step.goal), "")
    return whole


def _as_step_of(script: Request, step: Request) -> str:
    if step.name == script.name or step.action is Action.RUN:
        return step.text
    text = f"{step.name}: {', '.join(change.path for change in step.changes) or step.text}"
    # Among command lines, another tool's input must not read as one.
    return f"# {text}".replace("\n", "\n# ") if script.action is Action.RUN else text


def _described(name: str, given: object, folder: str | None) -> Request:
    arguments = as_dict(given)
    workdir = as_text(arguments.get("workdir") or arguments.get("working_directory")) or None
    if name in SHELL_TOOLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        if patches.BEGINNING in command and (patching := _SHELL_PATCH.match(command)):
            within = patches.located(patching["folder"] or ".", workdir or folder)
            return Request(
                name, Action.EDIT, command, changes=patches.changes_in_patch(command, within)
            )
        return Request(name, Action.RUN, command or readable(given), workdir)
    if name == "apply_patch":
        patch = readable(arguments.get("input") or given)
        return Request(name, Action.EDIT, patch, changes=patches.changes_in_patch(patch, folder))
    request = Request(name, _ACTIONS.get(name, Action.OTHER), "")
    if name == "write_stdin":
        request.polls = readable(arguments.get("session_id"))
        typed = as_text(arguments.get("chars")).replace("\x03", "^C").replace("\x04", "^D")
        if typed in ("\n", "\r"):
            typed = "press Enter"
        request.text = f"Process {request.polls}: {typed or 'wait for more output'}"
    elif name == "wait" and "cell_id" in arguments:
        request.polls = f"cell {readable(arguments['cell_id'])}"
        request.text = f"Script {request.polls}: wait for more output"
    elif name in AGENT_TOOLS or name == "wait":
        request.name = "wait_agent" if name == "wait" else name  # its first name
        request.action, request.text = Action.DELEGATE, _agent_request(arguments)
        return request
    elif name == "update_plan":
        request.text = todo_list(arguments.get("plan"), arguments.get("explanation"))
    elif name.startswith("request_user_input"):
        questions = as_dicts(arguments.get("questions"))
        request.text = questions_text([{"header": each.get("title")} | each for each in questions])
        request.offered = tuple(label for each in questions for label in option_labels(each))
    elif name == "create_goal":
        request.text = request.goal = as_text(arguments.get("objective"))
    elif name in ("web_search", "web__run"):
        request.action, request.text = Action.WEB, _web_request(arguments)
    elif request.action is not Action.OTHER and "pattern" not in arguments:
        request.text = as_text(arguments.get("path") or arguments.get("query"))
    request.text = request.text or readable(given or None)
    return request


def _agent_request(arguments: Json) -> str:
    named = arguments.get("targets") or arguments.get("ids")
    agents = as_text(arguments.get("task_name") or arguments.get("target") or arguments.get("id"))
    message = as_text(arguments.get("message")) or texts_of(arguments.get("items"))
    if _ENCRYPTED.fullmatch(message):
        message = "(an encrypted message)"
    agents = agents or ", ".join(map(as_text, as_list(named)))
    return ": ".join(filter(None, (agents, message))) or "All sub-agents"


def _web_request(arguments: Json) -> str:
    """The provider's search does one thing at a time, and `web.run` has a list of each kind."""
    lines = list(map(as_text, as_list(arguments.get("queries"))))
    steps = [step for value in arguments.values() for step in as_dicts(value)]
    for step in [] if lines else steps or [arguments]:
        words = (as_text(step.get(key)) for key in ("q", "query", "pattern", "url", "ref_id"))
        lines.append(" in ".join(filter(None, words)))
    return "\n".join(filter(None, lines))
