"""Writes to-do lists, plans and questions as text for people, whichever agent made them.

Each function gives an empty string for a value of another shape, so that a caller can fall back.
"""

from backscroll_scanner.reader_kit.values import Json, as_dicts, as_list, as_text

_BOXES = {
    "completed": "[x]",
    "done": "[x]",
    "in_progress": "[>]",
    "cancelled": "[-]",
    "deleted": "[-]",
}
_STEP_KEYS = ("content", "step", "subject", "title", "description", "text")


def todo_line(text: str, status: str = "") -> str:
    return f"{_BOXES.get(status.replace('-', '_'), '[ ]')} {text}"


def todo_list(items: object, explanation: object = "") -> str:
    """Give a line with a check box for each item, below the explanation if there is one."""
    lines = [
        todo_line(step, as_text(item.get("status")))
        for item in as_dicts(items)
        if (step := _first_text(item, *_STEP_KEYS))
    ]
    return "\n\n".join(filter(None, (as_text(explanation), "\n".join(lines))))


def questions_text(questions: object) -> str:
    """Give each question above its options, which are strings or have a `label`."""
    return "\n\n".join(
        "\n".join((asked, *(f"- {option}" for option in _options(question))))
        for question in as_dicts(questions)
        if (asked := _first_text(question, "question", "prompt", "header"))
    )


def option_labels(question: Json) -> list[str]:
    """Give the answers on offer. Any other answer was typed."""
    return [label for label, _ in _described_options(question)]


def plan_heading(plan: str) -> str:
    """Give a Markdown plan's first heading, else its first line."""
    lines = [line.strip() for line in plan[:2000].splitlines() if line.strip()]
    heading = next((line for line in lines[:3] if line.startswith("#")), lines[0] if lines else "")
    return heading.lstrip("#").strip()


def _options(question: Json) -> list[str]:
    return [": ".join(filter(None, option)) for option in _described_options(question)]


def _described_options(question: Json) -> list[tuple[str, str]]:
    return [
        (_first_text(option, "label", "title"), as_text(option.get("description")))
        if isinstance(option, dict)
        else (as_text(option), "")
        for option in as_list(question.get("options") or question.get("choices"))
    ]


def _first_text(item: Json, *keys: str) -> str:
    return next((text for key in keys if (text := as_text(item.get(key)))), "")
