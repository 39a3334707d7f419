"""What the transcript calls things."""

import re
from collections.abc import Iterable
from datetime import date

from backscroll.text import moment, span
from backscroll.ui.transcript.diff import count_lines
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.model import Action, Divider, Event, FileChange, Kind, Status

_VERBS = {
    Action.RUN: "Run",
    Action.READ: "Read",
    Action.EDIT: "Edit",
    Action.SEARCH: "Search",
    Action.WEB: "Web",
    Action.DELEGATE: "Delegate",
}
_DIVIDERS = {
    Divider.COMPACTION: "Context compacted",
    Divider.ROLLBACK: "Rolled back",
    Divider.GAP: "Something is missing here",
}
_BOXES = {" ": "○", ">": "▸", "x": "✓", "-": "✕"}
_TODO = re.compile(r"^\[([ x>-])\] (.*)", re.MULTILINE)
_PROSE = re.compile(r"^(?:#{1,6} |- |\[[ x>-]\] )|\?$", re.MULTILINE)
_TITLE = re.compile(r"\A\s*\*\*(.+?):?\*\* *\n(?=\s*\S)")
_PROSE_WITHIN = 2000
_SUBJECT_CHARACTERS = 400
_NEW_LINE = " ↵ "


def preview(markdown: str) -> str:
    """Give a text's first words, with its title set apart."""
    return one_line(_TITLE.sub(r"\1: ", markdown[:_SUBJECT_CHARACTERS])).replace("**", "")


def verb(event: Event) -> str:
    return _VERBS.get(event.action) or one_line(event.name)[:60] or "Tool"


def subject(event: Event, folder: str | None) -> str:
    paths = ", ".join(short_path(change.path, folder) for change in event.changes[:20])
    if event.action is Action.RUN:
        return _NEW_LINE.join(filter(None, map(one_line, _lines_of(event.input or paths))))
    if is_prose(event):
        return _gist(event.input)
    return one_line(paths or short_path(event.input, folder) or event.text)


def _lines_of(command: str) -> list[str]:
    return command[:_SUBJECT_CHARACTERS].replace("\\\n", " ").splitlines()


def is_prose(call: Event) -> bool:
    """A plan, a to-do list, a question or a brief is written for people, unlike arguments."""
    is_general = call.action in (Action.OTHER, Action.DELEGATE) and not call.changes
    return is_general and _PROSE.search(call.input[:_PROSE_WITHIN]) is not None


def as_markdown(prose: str) -> str:
    """Make a list of to-do lines, which Markdown would run together."""
    return _TODO.sub(lambda item: f"{_BOXES[item[1]]} {item[2]}  ", prose)


def _gist(prose: str) -> str:
    items = _TODO.findall(prose)
    if not items or prose.lstrip().startswith("#"):
        return one_line(prose.lstrip("# \n").partition("\n")[0])
    done = sum(box == "x" for box, _ in items)
    under_way = next((f" · {text}" for box, text in items if box == ">"), "")
    return one_line(f"{done} of {len(items)} done{under_way}")


def outcome(event: Event) -> str:
    ending = ""
    if event.declined:
        ending = "declined"
    elif event.outcome_unknown:
        ending = "outcome not recorded"
    elif event.exit_code:
        ending = f"exit {event.exit_code}"
    elif event.status is not Status.OK:
        ending = event.status or Status.UNFINISHED
    took = span(event.duration) if event.duration and event.duration >= 0.1 else ""
    return " · ".join(filter(None, (line_counts(event.changes), ending, took)))


def line_counts(changes: Iterable[FileChange]) -> str:
    added, removed = count_lines("\n".join(change.diff for change in changes))
    return f"+{added:,} −{removed:,}" if added or removed else ""


def divider_title(event: Event) -> str:
    usual = _DIVIDERS.get(event.divider, "") if event.divider else ""
    return usual if event.divider is Divider.COMPACTION else one_line(event.text) or usual


def short_path(path: str, folder: str | None) -> str:
    return path.removeprefix(f"{folder}/") if folder else path


def file_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def short_time(time: float | None) -> str:
    if not time:
        return ""
    this_year = moment(time, "%Y") == str(date.today().year)
    return moment(time, "%d %b, %H:%M" if this_year else "%d %b %Y, %H:%M").lstrip("0")


def plain_text(event: Event) -> str:
    """Give an event as it is copied."""
    if event.kind is not Kind.TOOL:
        return event.text or (event.failure.cause.label if event.failure else divider_title(event))
    diffs = (f"{change.path}\n{change.diff}" for change in event.changes)
    pieces = (event.input or event.name, event.text, *diffs, event.steps, event.output)
    return "\n".join(piece.rstrip("\n") for piece in pieces if piece)
