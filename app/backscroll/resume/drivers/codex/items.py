"""Turns the items that Codex streams into tool events."""

from backscroll_scanner.model import Action, Event, Kind, Status
from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_int,
    as_text,
    readable,
    texts_of,
)

_STATUSES = {"failed": Status.FAILED, "declined": Status.FAILED, "inProgress": Status.UNFINISHED}


def tool_event(item: Json) -> Event | None:
    if not (described := _describe(item)):
        return None
    action, name, given, output = described
    exit_code = as_int(item.get("exitCode"))
    status = Status.FAILED if exit_code else _STATUSES.get(as_text(item.get("status")), Status.OK)
    if item.get("status") == "declined":
        output = "Declined by the user."
    return Event(
        Kind.TOOL,
        name=name,
        action=action,
        input=given,
        output=output,
        status=status,
        exit_code=exit_code,
    )


def _describe(item: Json) -> tuple[Action, str, str, str] | None:
    """Give the action, name, input and output."""

    def text(field: str) -> str:
        return as_text(item.get(field))

    match item.get("type"):
        case "commandExecution":
            return Action.RUN, "exec_command", text("command"), text("aggregatedOutput")
        case "fileChange":
            diff = "".join(map(_diff_of, as_dicts(item.get("changes"))))
            return Action.EDIT, "apply_patch", diff, ""
        case "mcpToolCall":
            name = f"mcp__{text('server')}__{text('tool')}"
            error = as_text(as_dict(item.get("error")).get("message"))
            output = error or texts_of(as_dict(item.get("result")).get("content"))
            return Action.OTHER, name, readable(item.get("arguments")), output
        case "dynamicToolCall":
            output = texts_of(item.get("contentItems"))
            return Action.OTHER, text("tool"), readable(item.get("arguments")), output
        case "collabAgentToolCall":
            return Action.DELEGATE, text("tool"), text("prompt"), ""
        case "webSearch":
            return Action.WEB, "web_search", text("query"), ""
        case "imageView":
            return Action.READ, "view_image", text("path"), ""
        case "imageGeneration":
            return Action.OTHER, "image_generation", text("revisedPrompt"), text("savedPath")
    return None


def _diff_of(change: Json) -> str:
    path, body, kind = as_text(change.get("path")), as_text(change.get("diff")), change.get("kind")
    before, after = path, as_text(as_dict(kind).get("move_path")) or path
    # For a new or a deleted file, Codex gives the bare content.
    match as_dict(kind).get("type"):
        case "add":
            before, body = "/dev/null", _marked("+", body)
        case "delete":
            after, body = "/dev/null", _marked("-", body)
    return f"--- {before}\n+++ {after}\n" + body.removesuffix("\n") + "\n"


def _marked(sign: str, content: str) -> str:
    return "\n".join(sign + line for line in content.removesuffix("\n").split("\n"))
