"""What Codex may ask in a turn. Only the user says yes; what cannot be put to them is declined."""

import shlex
from collections.abc import Mapping

from msgspec import Struct

from backscroll.live.conversation import ApprovalAsked
from backscroll_scanner.model import Event
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_list, as_text, readable

_DECISIONS = ({"decision": "accept"}, {"decision": "decline"})
_EARLY_DECISIONS = ({"decision": "approved"}, {"decision": "denied"})
_UNKNOWN_METHOD = {"code": -32601, "message": "Backscroll cannot answer this request"}


class Question(Struct, frozen=True):
    asked: ApprovalAsked
    yes: Json
    no: Json


class Declined(Struct, frozen=True):
    notice: str
    answer: Json


def consider(request: Json, tools: Mapping[str, Event]) -> Question | Declined:
    """`tools` are the turn's calls by item id: a request to edit names only that."""
    method, params = as_text(request.get("method")), as_dict(request.get("params"))

    def ask(question: str, detail: str, yes: Json, no: Json, is_diff: bool = False) -> Question:
        if root := as_text(params.get("grantRoot")):
            question += f" This also allows later writes under {root}."
        question = f"{question} {as_text(params.get('reason'))}".strip()
        asked = ApprovalAsked(str(request["id"]), question, detail, is_diff)
        return Question(asked, {"result": yes}, {"result": no})

    tool = tools.get(as_text(params.get("itemId")))
    match method:
        case "item/commandExecution/requestApproval":
            command = as_text(params.get("command")) or (tool.input if tool else readable(params))
            return ask(_about_command(params), command, *_DECISIONS)
        case "item/fileChange/requestApproval":
            diff = tool.input if tool else readable(params)
            return ask("Make this change?", diff, *_DECISIONS, is_diff=bool(tool))
        case "execCommandApproval":
            command = shlex.join(map(as_text, as_list(params.get("command"))))
            return ask(_about_command(params), command, *_EARLY_DECISIONS)
        case "applyPatchApproval":
            return ask("Make this change?", readable(params.get("fileChanges")), *_EARLY_DECISIONS)
        case "item/permissions/requestApproval":
            wanted = as_dict(params.get("permissions"))
            granted = {"permissions": wanted, "scope": "turn"}
            return ask("Allow this for the turn?", readable(wanted), granted, {"permissions": {}})
        case "mcpServer/elicitation/request":
            server, message = as_text(params.get("serverName")), as_text(params.get("message"))
            no = {"action": "decline"}
            if params.get("url") or as_dict(params.get("requestedSchema")).get("properties"):
                notice = f"Declined a form from {server}, which needs a terminal: {message}"
                return Declined(notice, {"result": no})
            detail = readable(as_dict(params.get("_meta")).get("tool_params", ""))
            return ask(f"{server}: {message}", detail, {"action": "accept", "content": {}}, no)
        case "item/tool/requestUserInput":
            asked = " ".join(as_text(q.get("question")) for q in as_dicts(params.get("questions")))
            notice = f"Codex asks: {asked} Answer in your next message."
            return Declined(notice, {"result": {"answers": {}}})
    return Declined(f"Declined a request from Codex: {method}", {"error": _UNKNOWN_METHOD})


def _about_command(params: Json) -> str:
    if host := as_text(as_dict(params.get("networkApprovalContext")).get("host")):
        return f"Let this command reach {host}?"
    folder = as_text(params.get("cwd"))
    question = f"Run this command in {folder}?" if folder else "Run this command?"
    if extra := params.get("additionalPermissions"):
        question += f" It gets these permissions: {readable(extra)}"
    return question
