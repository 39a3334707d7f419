"""What Claude Code asks in a turn: whether it may use a tool, of which one asks questions."""

from backscroll.live.choices import APPROVE, DECLINE, Answers, Option
from backscroll.live.conversation import ApprovalAsked, QuestionsAsked
from backscroll.resume.drivers import host_files
from backscroll.resume.drivers.claude.modes import MODES
from backscroll.resume.drivers.edits import diff_between
from backscroll.resume.drivers.questions import question_of
from backscroll.resume.drivers.turn import Approval, Form
from backscroll.system.machine import Machine
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_list, as_text, readable

_DENIAL = {"behavior": "deny", "message": "The user declined."}
_SCOPES = {
    "session": "in this conversation",
    "localSettings": "in this project",
    "projectSettings": "for everyone in this project",
    "userSettings": "in every project",
}


def consider(message: Json, machine: Machine) -> Approval | Form | None:
    """Give None for what is not for the user. It blocks: a file to be replaced is read."""
    request_id, request = as_text(message.get("request_id")), as_dict(message.get("request"))
    if request.get("subtype") != "can_use_tool":
        return None
    tool, given = as_text(request.get("tool_name")), as_dict(request.get("input"))
    if tool == "AskUserQuestion":
        return _form(request_id, given)
    allow = {"behavior": "allow", "updatedInput": given}
    results: dict[Option, Json] = {APPROVE: allow, DECLINE: dict(_DENIAL)}
    for number, suggestion in enumerate(as_dicts(request.get("permission_suggestions"))):
        if label := _label_of(suggestion):
            option = Option(f"suggestion-{number}", label, allows=True, lasting=True)
            results[option] = allow | {"updatedPermissions": [suggestion]}
    question, detail, is_diff = _describe(tool, given, machine)
    question = f"{question} {as_text(request.get('decision_reason'))}".strip()
    asked = ApprovalAsked(request_id, question, detail, is_diff, tuple(results))
    return Approval(asked, lambda option: _response(request_id, results[option]))


def refusal_of(message: Json) -> Json:
    response = {"request_id": message.get("request_id"), "error": "Backscroll cannot answer this"}
    return {"type": "control_response", "response": {"subtype": "error", **response}}


def _response(request_id: str, result: Json) -> Json:
    response = {"subtype": "success", "request_id": request_id, "response": result}
    return {"type": "control_response", "response": response}


def _form(request_id: str, given: Json) -> Form:
    questions = tuple(map(question_of, as_dicts(given.get("questions"))))

    def reply(answers: Answers | None) -> Json:
        if answers is None:
            return _response(request_id, _DENIAL | {"message": "The user did not answer."})
        pairs = zip(questions, answers, strict=True)
        answered = given | {"answers": {asked.text: ", ".join(each) for asked, each in pairs}}
        return _response(request_id, {"behavior": "allow", "updatedInput": answered})

    return Form(QuestionsAsked(request_id, questions), reply)


def _describe(tool: str, given: Json, machine: Machine) -> tuple[str, str, bool]:
    """Give the question, its detail, and whether that is a diff."""
    path = as_text(given.get("file_path"))
    match tool:
        case "Bash" | "PowerShell":
            where = " outside the sandbox" if given.get("dangerouslyDisableSandbox") else ""
            return f"Run this command{where}?", as_text(given.get("command")), False
        case "Write":
            old, new = host_files.text_of(machine, path), as_text(given.get("content"))
            return "Write this file?", diff_between(path, old, new), True
        case "Edit" | "MultiEdit":
            edits = as_dicts(given.get("edits")) or [given]
            texts = ((as_text(e.get("old_string")), as_text(e.get("new_string"))) for e in edits)
            diff = "".join(diff_between(path, old, new) for old, new in texts)
            where = " wherever it fits" if any(edit.get("replace_all") for edit in edits) else ""
            return f"Make this change{where}?", diff, True
        case "ExitPlanMode":
            return "Go ahead with this plan?", as_text(given.get("plan")), False
    return f"Use {tool}?", readable(given), False


def _label_of(suggestion: Json) -> str | None:
    """What we cannot put into words is not offered."""
    if not (scope := _SCOPES.get(as_text(suggestion.get("destination")))):
        return None
    match suggestion.get("type"):
        case "addRules" if suggestion.get("behavior") == "allow":
            rules = ", ".join(map(_rule, as_dicts(suggestion.get("rules"))))
            return f"Always allow {rules} {scope}"
        case "addDirectories":
            folders = ", ".join(map(as_text, as_list(suggestion.get("directories"))))
            return f"Allow access to {folders} {scope}"
        case "setMode":
            mode = as_text(suggestion.get("mode"))
            label = next((each.label for each in MODES if each.id == mode), mode)
            return f"Approve, and switch to “{label}” {scope}"
    return None


def _rule(rule: Json) -> str:
    tool, content = as_text(rule.get("toolName")), as_text(rule.get("ruleContent"))
    return f"{tool}({content})" if content else tool
