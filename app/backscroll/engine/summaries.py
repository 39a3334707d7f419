"""True summaries of a turn, written from its tool records with no model's help."""

from collections.abc import Sequence

from backscroll.engine.journal import Step
from backscroll.text import fenced, inline_code, start_of
from backscroll_scanner.model import Status

FOR_A_MODEL = 16_000
FOR_A_PERSON = 4_000

_OUTPUT_CHARACTERS = 800
_INPUT_CHARACTERS = 200
_NAME_CHARACTERS = 80


def records_of(steps: Sequence[Step], budget: int) -> str:
    """Pick the newest records that fit the budget, and show them oldest first."""
    shown: list[str] = []
    budget -= len(_omission(len(steps)))
    for step in reversed(steps):
        record = _record(step)
        budget -= len(record) + len("\n\n")
        if shown and budget < 0:
            break
        shown.append(record)
    if left_out := len(steps) - len(shown):
        shown.append(_omission(left_out))
    return "\n\n".join(reversed(shown))


def fixed_reply(steps: Sequence[Step], reason: str | None) -> str:
    if not steps:
        return _why(reason)
    results = f"This is what my tools returned:\n\n{records_of(steps, FOR_A_PERSON)}"
    return f"{_why(reason)}\n\n{results}".lstrip()


def fixed_checkpoint(steps: Sequence[Step]) -> str:
    return (
        "I reached the limit of steps for one turn, so this is a checkpoint.\n\n"
        f"{fixed_reply(steps, None)}\n\nTell me to continue, and I will go on from here."
    )


def interruption_summary(request: str, steps: Sequence[Step], reason: str | None) -> str:
    asked = f"You had asked:\n\n{fenced(start_of(request, _OUTPUT_CHARACTERS))}"
    parts = (
        "The last turn was interrupted, and I have not gone on with it.",
        asked if request.strip() else "",
        standing(steps),
        _why(reason),
        "Shall I continue from here, or would you like to change course?",
    )
    return "\n\n".join(filter(None, parts))


def standing(steps: Sequence[Step]) -> str:
    """Say what an interrupted turn had finished, and what was in flight."""
    finished = [step for step in steps if step.status is not Status.UNFINISHED]
    in_flight = [step for step in steps if step.status is Status.UNFINISHED]
    return "\n\n".join(
        f"**{title}**\n\n{records_of(group, FOR_A_PERSON) or 'No tool call.'}"
        for title, group in (("Finished", finished), ("In flight", in_flight))
    )


def _why(reason: str | None) -> str:
    return f"**Why I stopped**\n\n{reason}" if reason else ""


def _omission(count: int) -> str:
    return f"({count} earlier {'result is' if count == 1 else 'results are'} left out.)"


def _record(step: Step) -> str:
    name = inline_code(start_of(step.call.name, _NAME_CHARACTERS))
    given = (
        f" {inline_code(start_of(step.call.input, _INPUT_CHARACTERS))}" if step.call.input else ""
    )
    output = start_of(step.output, _OUTPUT_CHARACTERS).strip("\n")
    return f"{name} ({step.status}){given}\n{fenced(output)}"
