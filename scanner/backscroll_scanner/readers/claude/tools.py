"""Claude Code's tools, and how their calls read."""

from collections.abc import Callable

from backscroll_scanner.model import Action
from backscroll_scanner.reader_kit import plans
from backscroll_scanner.reader_kit.toolbox import UNKNOWN_TOOL, Call, Toolbox, describe_call
from backscroll_scanner.reader_kit.values import Json, as_dict, as_text, readable

TOOLBOX: Toolbox = {
    "Bash": (Action.RUN, "command"),
    "PowerShell": (Action.RUN, "command"),
    "Monitor": (Action.RUN, "command"),
    "Read": (Action.READ, "file_path"),
    "NotebookRead": (Action.READ, "notebook_path"),
    "LS": (Action.READ, "path"),
    "Edit": (Action.EDIT, "file_path"),
    "MultiEdit": (Action.EDIT, "file_path"),
    "Write": (Action.EDIT, "file_path"),
    "NotebookEdit": (Action.EDIT, "notebook_path"),
    "Grep": (Action.SEARCH, "pattern"),
    "Glob": (Action.SEARCH, "pattern"),
    "LSP": (Action.SEARCH, "operation"),
    "WebFetch": (Action.WEB, "url"),
    "WebSearch": (Action.WEB, "query"),
    "web_fetch": (Action.WEB, "url"),
    "web_search": (Action.WEB, "query"),
    "Agent": (Action.DELEGATE, "description"),
    "Task": (Action.DELEGATE, "description"),
    "Workflow": (Action.DELEGATE, "script"),
    "Skill": (Action.OTHER, "skill"),
    "SlashCommand": (Action.OTHER, "command"),
    "ToolSearch": (Action.OTHER, "query"),
}
PLAN_TOOLS = ("ExitPlanMode", "exit_plan_mode")

_DEEPEST_OUTLINE = 12


def describe(name: str, arguments: object) -> Call:
    """Claude Code's own tools read as words. Those of an MCP server keep their JSON."""
    action, key = TOOLBOX.get(name, UNKNOWN_TOOL)
    if not isinstance(arguments, dict) or key in arguments or name.startswith("mcp__"):
        return describe_call(TOOLBOX, name, arguments)
    write = _WRITERS.get(name)
    return Call((write and write(arguments)) or outline(arguments), action)


def outline(value: object, depth: int = 0) -> str:
    """Write nested values as indented lines of names and words."""
    if depth > _DEEPEST_OUTLINE or not isinstance(value, (dict, list)):
        return readable(value)
    if isinstance(value, list):
        return "\n".join(f"- {_indented(outline(item, depth + 1))}" for item in value)
    lines = []
    for name, item in value.items():
        gap = "\n  " if item and isinstance(item, (dict, list)) else " "
        lines.append(f"{name}:{gap}{_indented(outline(item, depth + 1)) or 'none'}")
    return "\n".join(lines)


def _indented(text: str) -> str:
    return text.replace("\n", "\n  ")


def _task(arguments: Json) -> str:
    number, status = as_text(arguments.get("taskId")), as_text(arguments.get("status"))
    subject = " ".join(
        filter(None, (number and f"Task #{number}", as_text(arguments.get("subject"))))
    )
    said = ("taskId", "subject", "status", "description", "activeForm")
    lines = (
        plans.todo_line(subject, status) if subject and (status or not number) else subject,
        as_text(arguments.get("description")),
        outline({name: value for name, value in arguments.items() if name not in said}),
    )
    return "\n".join(filter(None, lines))


def _message(arguments: Json) -> str:
    recipient = as_text(arguments.get("to") or arguments.get("recipient"))
    message = outline(arguments.get("message") or arguments.get("content"))
    return f"To {recipient}: {message}" if recipient and message else ""


def _findings(arguments: Json) -> str:
    findings = arguments.get("findings")
    return "\n\n".join(map(_finding, findings)) if isinstance(findings, list) else ""


def _finding(finding: object) -> str:
    rest = dict(as_dict(finding))
    where = ":".join(filter(None, (readable(rest.pop(key, None)) for key in ("file", "line"))))
    summary = readable(rest.pop("summary", None))
    return "\n".join(filter(None, (where, summary, outline(rest or None)))) or outline(finding)


_WRITERS: dict[str, Callable[[Json], str]] = {
    **dict.fromkeys(PLAN_TOOLS, lambda arguments: as_text(arguments.get("plan"))),
    "TodoWrite": lambda arguments: plans.todo_list(arguments.get("todos")),
    "AskUserQuestion": lambda arguments: plans.questions_text(arguments.get("questions")),
    "TaskCreate": _task,
    "TaskUpdate": _task,
    "SendMessage": _message,
    "ReportFindings": _findings,
}
