"""How a call ended, and what the person typed on the way: a reason for declining, or answers."""

from collections.abc import Collection, Iterable
from typing import Unpack

from backscroll_scanner.model import EventDetails, Status
from backscroll_scanner.reader_kit.plans import option_labels
from backscroll_scanner.reader_kit.recorder import Recorder
from backscroll_scanner.reader_kit.values import as_dicts, as_text


def add_outcome(
    out: Recorder,
    call_id: str,
    output: str,
    *,
    failed: bool,
    name: str = "",
    reason: str = "",
    **details: Unpack[EventDetails],
) -> int:
    """Join a result to its call. One that was declined or has an exit code has failed too."""
    failed = failed or bool(details.get("declined") or details.get("exit_code"))
    if failed:
        details["changes"] = ()
    status = Status.FAILED if failed else Status.OK
    position = out.result(call_id, output, status, name=name, **details)
    if reason.strip():
        out.prompt(reason.strip())
    return position


def offered_answers(questions: object) -> list[str]:
    return [label for question in as_dicts(questions) for label in option_labels(question) if label]


def add_typed_answers(out: Recorder, answers: Iterable[object], offered: Collection[str]) -> None:
    for answer in answers:
        if (text := as_text(answer).strip()) and not _is_picked(text, offered):
            out.prompt(text)


def _is_picked(answer: str, offered: Collection[str]) -> bool:
    """Several picks are joined by commas, which a label may hold too."""
    rest = f"{answer}, "
    for label in sorted(offered, key=len, reverse=True):
        rest = rest.replace(f"{label}, ", "", 1)
    return not rest
