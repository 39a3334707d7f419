"""A person's answers to the model's questions."""

from backscroll_scanner.reader_kit.values import as_dict, as_list, as_text, embedded

_NOTE = "user_note: "
_ALWAYS_OFFERED = "None of the above"


def answers_in(output: str, offered: tuple[str, ...]) -> tuple[str, str]:
    """Give all answers as text, and apart from that those that were typed rather than picked."""
    answers = embedded(output).get("answers")
    if not isinstance(answers, dict):
        return output, ""
    lines, typed = [], []
    for question, value in answers.items():
        given = [as_text(answer) for answer in as_list(as_dict(value).get("answers"))]
        words = [answer.removeprefix(_NOTE) for answer in given]
        lines.append(f"{question}: {'; '.join(words) or '(not answered)'}")
        typed += [
            answer.removeprefix(_NOTE)
            for answer in given
            if answer not in (*offered, _ALWAYS_OFFERED)
        ]
    return "\n".join(lines) or "(not answered)", "\n\n".join(typed).strip()
