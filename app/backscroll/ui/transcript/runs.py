"""Says what was done in a folded run of steps."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from backscroll.text import counted, span, start_of
from backscroll.ui.transcript import wording
from backscroll.ui.widgets.excerpt import one_line
from backscroll_scanner.model import Action, Event, Kind, Status
from backscroll_scanner.reader_kit.checkout import simple_commands

# Some agents have no tools to read or search with, and do both in a shell.
_LOOKS = {
    **dict.fromkeys(("cat", "sed", "head", "tail", "nl", "wc", "less", "bat"), Action.READ),
    **dict.fromkeys(("rg", "grep", "find", "fd", "ls", "tree"), Action.SEARCH),
}
_GLUE = {"cd", "pwd", "echo", "printf", "true", "set", "export", "sort", "uniq", "cut", "tr"}
_GLUE |= {"for", "while", "done", "fi", "[", "[[", "{", "}"}
_KEYWORDS = ("do", "if", "then", "else", "time", "xargs")
_WRITES = re.compile(r"\s>>?\s*(?!/dev/null)[^&\s]|\bsed\s+(-\w*i|--in-place)|\s-(delete|exec)\b")
_SUBCOMMAND = re.compile(r"-m|[a-z][\w:-]*")
_OPTION = re.compile(r"-.*|\d+")  # or the number that one takes
_LONGEST_COMMAND = 4000
_LONGEST_NAME = 40
_MOST_NAMES = 6
_CHIEF_VERBS = ("Edited", "Ran", "Tried to edit")  # the others are named only without these
_VERBS = (*_CHIEF_VERBS, "Read", "Searched", "Used")


class Deed(NamedTuple):
    verb: str
    names: tuple[str, ...]


class Tally(NamedTuple):
    """What a run of work comes to, beyond what the outline tells."""

    deeds: tuple[Deed, ...] = ()
    reads: int = 0
    searches: int = 0
    seconds: float = 0

    @classmethod
    def of(cls, events: list[Event]) -> "Tally":
        names: dict[str, list[str]] = {verb: [] for verb in _VERBS}
        looks: Counter[Action] = Counter()
        for event in events:
            if event.kind is Kind.TOOL:
                action, verb, found = _deed_of(event)
                looks[action] += 1
                names[verb] += found
                names["Edited"] += map(wording.file_name, event.changed_files)
        edited = set(names["Edited"])
        names["Tried to edit"] = [name for name in names["Tried to edit"] if name not in edited]
        deeds = [Deed(verb, _distinct(found)) for verb, found in names.items() if any(found)]
        kept = [deed for deed in deeds if deed.verb in _CHIEF_VERBS] or deeds
        return cls(tuple(kept), looks[Action.READ], looks[Action.SEARCH], _seconds_of(events))


class Summary(NamedTuple):
    counts: str
    deeds: tuple[Deed, ...] | None  # None if it has no second line
    undone: bool


def counts(steps: int, thoughts: int, failed: int, unfinished: int, tally: Tally) -> str:
    reads = tally.reads and counted(tally.reads, "read")
    searches = tally.searches and f"{tally.searches:,} search{'es' * (tally.searches > 1)}"
    looks = ", ".join(part for part in (reads, searches) if part)
    whole = counted(steps, "step") if steps else counted(thoughts, "thought")
    if looks:
        whole = looks if tally.reads + tally.searches == steps else f"{whole} ({looks})"
    parts = (
        whole,
        failed and f"{failed:,} failed",
        unfinished and f"{unfinished:,} unfinished",
        tally.seconds >= 1 and span(tally.seconds),
    )
    return ", ".join(part for part in parts if part)


def fitted(
    deeds: Sequence[Deed], width_of: Callable[[str], int], room: int
) -> list[tuple[str, str]]:
    """Give each verb with as many of its names as leave room for the others."""
    for most in range(_MOST_NAMES, 0, -1):
        said = [(verb, _listed(names, most)) for verb, names in deeds]
        if width_of("   ".join(map(" ".join, said))) <= room:
            break
    return said


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" +{len(names) - most:,}" if names[most:] else "")


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(start_of(one_line(name), _LONGEST_NAME) for name in dict.fromkeys(names) if name)


def _deed_of(call: Event) -> tuple[Action, str, list[str]]:
    if call.declined:
        return Action.OTHER, "Used", []
    target = call.input.strip().partition("\n")[0]  # its options follow
    match call.action:
        case Action.RUN:
            return _deed_of_command(call.input[:_LONGEST_COMMAND])
        case Action.READ:
            return Action.READ, "Read", [wording.file_name(target)]
        case Action.SEARCH:
            return Action.SEARCH, "Searched", [target]
        case Action.EDIT if call.status is Status.FAILED:
            paths = [change.path for change in call.changes] or [target]
            return Action.EDIT, "Tried to edit", list(map(wording.file_name, paths))
        case _:
            return call.action, "Used", [call.name]


def _deed_of_command(line: str) -> tuple[Action, str, list[str]]:
    commands = []
    for words, _ in simple_commands(line, on_windows=False):
        if words[0] in _KEYWORDS:
            del words[0]
        if words and words[0] not in _GLUE and not words[0].startswith("-"):
            commands.append([wording.file_name(words[0]), *words[1:]])
    if others := [words for words in commands if words[0] not in _LOOKS]:
        return Action.RUN, "Ran", [_name_of(words) for words in others]
    if not commands or _WRITES.search(line):
        return Action.RUN, "Ran", [line]
    program, *arguments = commands[0]
    if _LOOKS[program] is Action.READ:
        files = (words[-1] for words in commands if "." in words[-1] or "/" in words[-1])
        return Action.READ, "Read", list(map(wording.file_name, files))
    sought = next((word for word in arguments if not _OPTION.fullmatch(word)), ".")
    return Action.SEARCH, "Searched", [sought]


def _name_of(words: list[str]) -> str:
    """Name a command by its program and subcommands, as in `npm run build`."""
    return " ".join((words[0], *takewhile(_SUBCOMMAND.fullmatch, words[1:3]))).removesuffix(" -m")


def _seconds_of(events: list[Event]) -> float:
    if timed := [(event.time, event.duration or 0) for event in events if event.time]:
        return max(map(sum, timed)) - min(timed)[0]
    return sum(event.duration or 0 for event in events)
