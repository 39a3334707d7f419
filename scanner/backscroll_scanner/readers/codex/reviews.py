"""Code reviews and approval checks, which Codex asks for and answers in JSON."""

import re

from backscroll_scanner.reader_kit.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_text,
    embedded,
    readable,
)
from backscroll_scanner.readers.codex.markup import finding
from backscroll_scanner.readers.codex.requests import command_line

APPROVAL_PREAMBLE = "The following is the Codex agent history"

_OUTCOMES = {"allow": "Allowed", "deny": "Denied"}
_REVIEW_SUBJECTS = {
    r"the code changes against the base branch '(.+?)'": r"changes against \1",
    r"the current code changes \(staged": "uncommitted changes",
    r'the code changes introduced by commit (\w{7})\w*(?: \("(.*?)"\))?': r"commit \1 \2",
}


def approval_request(prompt: str) -> tuple[str, str]:
    """Give a title and the request, without the parent's history that the prompt replays."""
    _, heading, rest = prompt.rpartition("\nPlanned action")
    if not heading:
        return "Approval check", prompt
    planned = rest.partition(":")[2].partition(">>> APPROVAL REQUEST END")[0].strip()
    action = embedded(planned)
    subject = (
        command_line(action.get("command") or action.get("cmd") or action.get("argv"))
        or ", ".join(map(as_text, as_list(action.get("files"))))
        or as_text(action.get("tool_title") or action.get("tool_name") or action.get("target"))
        or as_text(action.get("tool"))
        or planned
    )
    details = (action.get(key) for key in ("justification", "reason", "patch", "arguments"))
    text = "\n\n".join(filter(None, (f"Asked to approve: {subject}", *map(readable, details))))
    return f"Approval check: {subject}", text


def review_title(prompt: str) -> str:
    """Say what one of Codex's own requests for a review is about."""
    for pattern, subject in _REVIEW_SUBJECTS.items():
        if match := re.match(f"Review {pattern}", prompt):
            return f"Review {match.expand(subject)}"
    return prompt


def in_words(reply: str) -> str:
    """Write out a reply that is a verdict or a review's findings. Any other stays as it is."""
    bare = reply.strip().removeprefix("```json").removesuffix("```").strip()
    if not bare.startswith("{"):
        return reply
    answer = embedded(bare)
    if isinstance(answer.get("findings"), list) and "overall_correctness" in answer:
        return findings_text(answer)
    # The first verdicts had a score in place of an outcome.
    if as_text(answer.get("outcome")) in _OUTCOMES or {"risk_score", "rationale"} <= set(answer):
        return _verdict(answer)
    return reply


def findings_text(review: Json) -> str:
    correctness = as_text(review.get("overall_correctness")).capitalize()
    parts = [correctness and f"**{correctness}.**", as_text(review.get("overall_explanation"))]
    for each in as_dicts(review.get("findings")):
        location = as_dict(each.get("code_location"))
        lines, file = as_dict(location.get("line_range")), location.get("absolute_file_path")
        title, body = as_text(each.get("title")), as_text(each.get("body"))
        parts.append(finding(title, body, as_text(file), lines.get("start"), lines.get("end")))
    return "\n\n".join(filter(None, parts)) or "No findings."


def _verdict(verdict: Json) -> str:
    outcome = _OUTCOMES.get(as_text(verdict.get("outcome")))
    grades = [
        f"{key.replace('_', ' ').capitalize()}: {readable(value)}."
        for key, value in verdict.items()
        if key not in ("outcome", "rationale", "evidence")
    ]
    evidence = [
        f"- {' '.join(map(as_text, each.values()))}" for each in as_dicts(verdict.get("evidence"))
    ]
    heading = " ".join([f"**{outcome}.**", *grades] if outcome else grades)
    rationale = as_text(verdict.get("rationale"))
    return "\n\n".join(filter(None, (heading, rationale, "\n".join(evidence))))
