"""What a tool's result, or a background task's later report, says."""

import re
from typing import NamedTuple

from backscroll_scanner.reader_kit.plans import option_labels
from backscroll_scanner.reader_kit.values import Json, as_dict, as_dicts, as_text, readable
from backscroll_scanner.readers.claude.messages import tagged
from backscroll_scanner.readers.claude.tools import outline

_BY_THE_PERSON = (
    "The user doesn't want to proceed with this",
    "The user doesn't want to take this",
)
_BY_A_POLICY = re.compile(
    r"Permission (?:to use|for this) .*?(?:has been|was) denied|Claude requested permissions to "
    r"|This (?:\w+ )?command (?:requires|contains multiple operations.*?requires?) approval"
    r"|.{0,300}? was blocked\. For security|PreToolUse:\S+ hook (?:blocking )?error"
    r"|Hook PreToolUse:\S+ denied|\w+ operation blocked by hook|Blocked by hook"
    r"|File is in a directory that is denied",
    re.DOTALL,
)
_REASON = re.compile(r"the user said:\n|the following reason for the rejection: *")
_AFTER_THE_REASON = "\n\nNote: The user's next message may contain"
_GENERATED_REASON = "The user wants to clarify these questions."
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_REPORTED_EXIT_CODE = re.compile(r"exit code (-?\d{1,10})\b")
_HASH = re.compile(r"[0-9a-f]{7,64}")
_REPORT_IDS = ("tool-use-id", "task-id", "agent-id", "shell-id")
_LAUNCHED = "Async agent launched successfully."
_TASK_ID = re.compile(r"(?:with ID|Task ID|agentId): ([\w-]+)")
_TASK_FIELDS = re.compile(
    r"^<(retrieval_status|task_id|task_type|status|exit_code|timestamp)>(.{0,80})</\1>\n*"
    r"|^</?(?:output|stdout|stderr)>\n*",
    re.MULTILINE,
)
# Only the end of the path is trusted: the rest may be another machine's.
_PERSISTED = re.compile(r"[/\\]([\w-]+)[/\\]tool-results[/\\]([\w-][\w.-]*\w)")


class Report(NamedTuple):
    ids: list[str]  # of the call and of the task, as far as the version gives them
    text: str
    failed: bool
    exit_code: int | None


def output_of(content: object, details: Json) -> str:
    """Give a result's text, without what was meant only for the model."""
    text = _text_of(content)
    if answers := as_dict(details.get("answers")):
        return "\n\n".join(f"{asked}\n→ {outline(answer)}" for asked, answer in answers.items())
    if text.startswith(_LAUNCHED):
        return _LAUNCHED
    if "agentId" in details and (report := _text_of(as_dicts(details.get("content")))):
        return report
    if text.startswith("{") and (message := as_text(details.get("message"))):
        return message
    if text.startswith("<tool_use_error>"):
        return tagged(text, "tool_use_error")
    if text.startswith(("<retrieval_status>", "<status>")):
        text = _TASK_FIELDS.sub(lambda match: f"{match[1]}: {match[2]}\n" if match[1] else "", text)
    if "</system-reminder>" in text[-30:]:
        return text.rpartition("\n<system-reminder>")[0].rstrip() or tagged(text, "system-reminder")
    return text


def exit_code(output: str) -> int | None:
    match = _EXIT_CODE.match(output)
    return int(match[1]) if match else None


def is_declined(record: Json, output: str) -> bool:
    """Say whether a call that failed was refused."""
    if kind := record.get("toolDenialKind"):
        return kind not in ("interrupted", "cancelled")
    if output.startswith(_BY_THE_PERSON):
        return True
    return exit_code(output) is None and bool(_BY_A_POLICY.match(output, 0, 5000))


def is_told_to_stop(output: str) -> bool:
    return output.startswith(_BY_THE_PERSON) and not _REASON.search(output)


def typed_reason(output: str) -> str:
    """Give the words with which the person declined a call."""
    if not (match := _REASON.search(output, 0, 400)):
        return ""
    reason = output[match.end() :].partition(_AFTER_THE_REASON)[0].strip()
    return "" if reason.startswith(_GENERATED_REASON) else reason


def typed_answers(details: Json) -> list[str]:
    """Give the answers to questions that were typed rather than picked, and the notes on them."""
    answers, notes = as_dict(details.get("answers")), as_dict(details.get("annotations"))
    typed = []
    for question in as_dicts(details.get("questions")):
        asked = as_text(question.get("question"))
        given = answers.get(asked)
        answer = ", ".join(map(readable, given)) if isinstance(given, list) else as_text(given)
        labels = option_labels(question)
        if question.get("multiSelect") is True:  # the picked labels are joined with commas
            for label in sorted(labels, key=len, reverse=True):
                answer = f", {answer}, ".replace(f", {label}, ", ", ", 1)[2:-2]
        if answer not in (*labels, "(notes only)"):
            typed.append(answer)
        typed.append(as_text(as_dict(notes.get(asked)).get("notes")))
    return [text for text in dict.fromkeys(typed) if text.strip()]


def commit_made(details: Json) -> str:
    """Give its hash, if any. A cherry-pick only copies what was made elsewhere."""
    commit = as_dict(as_dict(details.get("gitOperation")).get("commit"))
    name = as_text(commit.get("sha"))
    return name if commit.get("kind") != "cherry-picked" and _HASH.fullmatch(name) else ""


def task_id(details: Json, content: object) -> str:
    """Give the id under which a call goes on in the background, if it does."""
    named = details.get("backgroundTaskId") or details.get("agentId")
    if not named and ("persistent" in details or "taskType" in details):
        named = details.get("taskId")
    if named or details:
        return as_text(named)
    text = _text_of(content)[:300]
    match = ("background" in text or text.startswith(_LAUNCHED)) and _TASK_ID.search(text)
    return match[1] if match else ""


def report_in(text: str) -> Report:
    head, _, rest = text.partition("<result>")
    summary = tagged(head, "summary")
    parts = (summary, tagged(head, "event"), rest.rpartition("</result>")[0].strip())
    codes = _REPORTED_EXIT_CODE.findall(summary[-40:])
    return Report(
        ids=[name for tag in _REPORT_IDS if (name := tagged(head, tag))],
        text="\n\n".join(filter(None, parts)) or tagged(text, "task-notification"),
        failed=tagged(head, "status") == "failed",
        exit_code=int(codes[-1]) if codes else None,
    )


def persisted_file(output: str) -> str | None:
    """Give the file, within the project's folder, of which this output is only a preview."""
    if output.startswith("<persisted-output>") and (match := _PERSISTED.search(output, 0, 2000)):
        return f"{match[1]}/tool-results/{match[2]}"
    return None


def _text_of(content: object) -> str:
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return as_text(as_dict(content).get("text")) or outline(content)
    parts = (
        part.get("text") or part.get("tool_name") or part.get("url") for part in as_dicts(content)
    )
    return "\n".join(filter(None, map(as_text, parts)))
