"""What Codex may ask in a turn. Only the user says yes; what cannot be put to them is declined."""

import shlex
from collections.abc import Mapping

from msgspec import Struct

from backscroll.live.choices import APPROVE, DECLINE, Answers, Option
from backscroll.live.conversation import ApprovalAsked, QuestionsAsked
from backscroll.resume.drivers.questions import question_of
from backscroll.resume.drivers.rpc import UNKNOWN_METHOD
from backscroll.resume.drivers.turn import Approval, Form
from backscroll_scanner.model import Event
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_list, as_text, readable

_Results = dict[Option, Json]

_FOR_SESSION = Option("session", "Approve for this conversation", allows=True, lasting=True)
_ONCE: _Results = {APPROVE: {"decision": "accept"}, DECLINE: {"decision": "decline"}}
_DECISIONS = _ONCE | {_FOR_SESSION: {"decision": "acceptForSession"}}
_EARLY_DECISIONS: _Results = {
    APPROVE: {"decision": "approved"},
    DECLINE: {"decision": {"denied": {"rejection": "The user declined."}}},
    _FOR_SESSION: {"decision": "approved_for_session"},
}


class Declined(Struct, frozen=True):
    notice: str
    reply: Json


def consider(request: Json, tools: Mapping[str, Event]) -> Approval | Form | Declined:
    """`tools` are the turn's calls by item id: a request to edit names only that."""
    method, params = as_text(request.get("method")), as_dict(request.get("params"))
    number = request["id"]

    def ask(question: str, detail: str, results: _Results, is_diff: bool = False) -> Approval:
        if root := as_text(params.get("grantRoot")):
            question += f" This also allows later writes under {root}."
        question = f"{question} {as_text(params.get('reason'))}".strip()
        asked = ApprovalAsked(str(number), question, detail, is_diff, tuple(results))
        return Approval(asked, lambda option: {"id": number, "result": results[option]})

    tool = tools.get(as_text(params.get("itemId")))
    match method:
        case "item/commandExecution/requestApproval":
            command = as_text(params.get("command")) or (tool.input if tool else readable(params))
            return ask(_about_command(params), command, _decisions_on_command(params))
        case "item/fileChange/requestApproval":
            diff = tool.input if tool else readable(params)
            return ask("Make this change?", diff, _DECISIONS, is_diff=bool(tool))
        case "execCommandApproval":
            command = shlex.join(map(as_text, as_list(params.get("command"))))
            return ask(_about_command(params), command, _EARLY_DECISIONS)
        case "applyPatchApproval":
            return ask("Make this change?", readable(params.get("fileChanges")), _EARLY_DECISIONS)
        case "item/permissions/requestApproval":
            wanted = as_dict(params.get("permissions"))
            grants: _Results = {
                APPROVE: {"permissions": wanted, "scope": "turn"},
                DECLINE: {"permissions": {}},
                _FOR_SESSION: {"permissions": wanted, "scope": "session"},
            }
            return ask("Allow this for the turn?", readable(wanted), grants)
        case "mcpServer/elicitation/request":
            server, message = as_text(params.get("serverName")), as_text(params.get("message"))
            no = {"action": "decline"}
            if params.get("url") or as_dict(params.get("requestedSchema")).get("properties"):
                notice = f"Declined a form from {server}, which needs a terminal: {message}"
                return Declined(notice, {"id": number, "result": no})
            detail = readable(as_dict(params.get("_meta")).get("tool_params", ""))
            actions: _Results = {APPROVE: {"action": "accept", "content": {}}, DECLINE: no}
            return ask(f"{server}: {message}", detail, actions)
        case "item/tool/requestUserInput":
            return _form(number, as_dicts(params.get("questions")))
    error = {"code": UNKNOWN_METHOD, "message": "Backscroll cannot answer this request"}
    return Declined(f"Declined a request from Codex: {method}", {"id": number, "error": error})


def is_from_running_command(params: Json) -> bool:
    return bool(params.get("networkApprovalContext")) or params.get("kind") == "writeStdin"


def _form(number: object, entries: list[Json]) -> Form:
    def reply(answers: Answers | None) -> Json:
        pairs = zip(entries, answers or (), strict=False)
        by_id = {as_text(entry.get("id")): {"answers": list(given)} for entry, given in pairs}
        return {"id": number, "result": {"answers": by_id}}

    questions = (question_of(entry, secret=entry.get("isSecret") is True) for entry in entries)
    return Form(QuestionsAsked(str(number), tuple(questions)), reply)


def _about_command(params: Json) -> str:
    if host := as_text(as_dict(params.get("networkApprovalContext")).get("host")):
        return f"Let this command reach {host}?"
    folder = as_text(params.get("cwd"))
    question = f"Run this command in {folder}?" if folder else "Run this command?"
    if params.get("kind") == "writeStdin":
        question = "Send this input to a command that is already running?"
    if extra := params.get("additionalPermissions"):
        question += f" It gets these permissions: {readable(extra)}"
    return question


def _decisions_on_command(params: Json) -> _Results:
    if params.get("kind", "command") != "command":
        return _ONCE
    if not (prefix := as_list(params.get("proposedExecpolicyAmendment"))):
        return _DECISIONS
    label = f"Always approve commands that begin: {shlex.join(map(as_text, prefix))}"
    decision = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": prefix}}
    return _DECISIONS | {Option("rule", label, allows=True, lasting=True): {"decision": decision}}
