"""Reads a question in the shape that several agents share."""

from backscroll.live.choices import Choice, Question
from backscroll_scanner.reader_kit.values import Json, as_dicts, as_text


def question_of(entry: Json, *, secret: bool = False) -> Question:
    """These agents know a choice by its label."""
    options = as_dicts(entry.get("options"))
    pairs = ((as_text(each.get("label")), as_text(each.get("description"))) for each in options)
    return Question(
        as_text(entry.get("question")),
        tuple(Choice(label, label, description) for label, description in pairs),
        multiple=entry.get("multiSelect") is True,
        secret=secret,
    )
