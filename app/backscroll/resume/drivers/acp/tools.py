"""Puts ACP's tool calls and permission requests into our terms."""

from collections.abc import Sequence

from acp import schema

from backscroll.live.choices import Option
from backscroll.live.conversation import ApprovalAsked
from backscroll.resume.drivers.acp.messages import Tool
from backscroll.resume.drivers.edits import diff_between
from backscroll_scanner.model import Action, Status
from backscroll_scanner.reader_kit.values import as_dict, as_text, readable

Call = schema.ToolCallUpdate

_ACTIONS = {
    "execute": Action.RUN,
    "read": Action.READ,
    "edit": Action.EDIT,
    "delete": Action.EDIT,
    "move": Action.EDIT,
    "search": Action.SEARCH,
    "fetch": Action.WEB,
}
_STATUSES = {"completed": Status.OK, "failed": Status.FAILED}


class Calls:
    """An update, or a request for permission, names only the fields that changed."""

    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}

    def merged(self, update: Call | schema.ToolCallStart | schema.ToolCallProgress) -> Call:
        call_id = update.tool_call_id
        known = self._calls.get(call_id) or Call(tool_call_id=call_id)
        changes = {key: value for key, value in update if value and key in Call.model_fields}
        self._calls[call_id] = known.model_copy(update=changes)
        return self._calls[call_id]


def report_of(call: Call) -> Tool:
    status = _STATUSES.get(call.status or "", Status.UNFINISHED)
    action = _ACTIONS.get(call.kind or "", Action.OTHER)
    output = "" if status is Status.UNFINISHED else _text_in(call)
    name = call.name or call.kind or "tool"
    return Tool(call.tool_call_id, name, action, _subject_of(call), output, status)


def approval_of(
    request_id: str, call: Call, offered: Sequence[schema.PermissionOption]
) -> ApprovalAsked:
    # Only the kind says what an option does: their ids differ from agent to agent.
    options = tuple(
        Option(each.option_id, each.name, "allow" in each.kind, lasting="always" in each.kind)
        for each in offered
    )
    if diff := _diff_in(call):
        return ApprovalAsked(request_id, "Make this change?", diff, True, options)
    if call.kind == "execute":
        question = f"Run this command? {_text_in(call)}".strip()
        return ApprovalAsked(request_id, question, _subject_of(call), False, options)
    detail = "\n".join(filter(None, (_text_in(call), readable(call.raw_input))))
    return ApprovalAsked(request_id, f"Allow this? {call.title or ''}", detail, False, options)


def _subject_of(call: Call) -> str:
    """The title is the command for some agents, and the model's words about it for others."""
    return readable(as_dict(call.raw_input).get("command")) or call.title or ""


def _text_in(call: Call) -> str:
    blocks = (c.content for c in call.content or () if isinstance(c, schema.ContentToolCallContent))
    return "\n".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))


def _diff_in(call: Call) -> str:
    edits = (c for c in call.content or () if isinstance(c, schema.FileEditToolCallContent))
    own = as_text(as_dict(call.raw_input).get("diff")) if call.kind == "edit" else ""
    return own.lstrip("\n") or "".join(
        diff_between(edit.path, edit.old_text or "", edit.new_text) for edit in edits
    )
