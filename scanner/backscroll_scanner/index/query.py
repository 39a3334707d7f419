"""The query language. No input is a syntax error."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import filterfalse

from msgspec import Struct

from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.text import Part
from backscroll_scanner.model import Cause, State, Thread
from backscroll_scanner.places import is_inside, one_spelling, projects_of

Test = Callable[[Thread], bool]

_TOKEN = re.compile(r'(-?)(?:([A-Za-z]+):(=?))?(?:"((?:[^"]|"")*)"?|(\S*))')
_AGE = re.compile(r"(\d{1,6})(m|h|d|w|mo|y)")
_PULL = r"(?:pulls?|pull-requests|-/merge_requests)"
_PULL_REQUEST = re.compile(rf"(.*?)(?:^|[#!]|/{_PULL}/)(\d+)(?:$|[/?#])")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000, "y": 31_536_000}
_SEARCHABLE_PARTS = (Part.PROMPT, Part.REPLY, Part.TOOL)

FLAGS: dict[str, Test] = {
    "failed": lambda thread: thread.state is State.FAILED,
    "interrupted": lambda thread: thread.state is State.INTERRUPTED,
    "running": lambda thread: thread.state is State.RUNNING,
    "waiting": lambda thread: thread.waiting is not None,
    "completed": lambda thread: thread.state is State.COMPLETED and thread.complete,
    "starred": lambda thread: thread.starred,
    "archived": lambda thread: thread.archived,
    "spawned": lambda thread: thread.spawned,
    "headless": lambda thread: thread.headless,
    "dismissed": lambda thread: thread.dismissed,
    "kept": lambda thread: thread.kept,
    "offline": lambda thread: thread.offline,
}

# The values of a thread that each filter looks at.
FIELDS: dict[str, Callable[[Thread], tuple[str | None, ...]]] = {
    "branch": lambda thread: (thread.current_branch,),
    "was": lambda thread: (*thread.branches, *thread.inferred_branches),
    "agent": lambda thread: (thread.agent,),
    "host": lambda thread: (thread.host or "local",),
    "project": lambda thread: tuple(
        name for each in projects_of(thread) for name in (each.name, each.id)
    ),
    "folder": lambda thread: thread.all_folders,
    "tag": lambda thread: thread.tags,
    "model": lambda thread: thread.models,
    "cause": lambda thread: (thread.cause,),
    "day": lambda thread: tuple(usage.day for usage in thread.usage),
}
_WHOLE_NAMES = ("agent", "host", "tag", "cause")  # `agent:pi` must not match "copilot"
_TAKE_LISTS = ("agent", "host", "cause")  # as does `is:`

FILTERS = (*FIELDS, "in", "file", "commit", "pr", "is", "after", "before")
FIXED_VALUES = {"is": tuple(FLAGS), "in": _SEARCHABLE_PARTS, "cause": tuple(Cause)}


class Token(Struct, frozen=True):
    """A piece of a query as typed. `name` is empty for a plain word."""

    name: str
    value: str
    negated: bool = False
    exact: bool = False
    start: int = 0
    stop: int = 0

    def __str__(self) -> str:
        plain = re.fullmatch(r'[^\s"=-]\S*', self.value) and (self.name or ":" not in self.value)
        value = self.value if plain else '"{}"'.format(self.value.replace('"', '""'))
        name = f"{self.name}:{'=' * self.exact}" if self.name else ""
        return f"{'-' * self.negated}{name}{value}"


class Word(Struct, frozen=True):
    text: str  # folded
    negated: bool = False
    parts: frozenset[Part] = frozenset()  # anywhere if empty


class Filter(Struct, frozen=True):
    token: Token
    test: Test

    def admitted(self, threads: Iterable[Thread]) -> list[Thread]:
        return list((filterfalse if self.token.negated else filter)(self.test, threads))


class Query(Struct, frozen=True):
    words: tuple[Word, ...] = ()
    filters: tuple[Filter, ...] = ()
    text: str = ""  # as typed

    @property
    def sought(self) -> tuple[Word, ...]:
        """The words to highlight."""
        return tuple(word for word in self.words if not word.negated)

    def asks_for(self, flag: str) -> bool:
        tokens = (each.token for each in self.filters if not each.token.negated)
        return any(token.name == "is" and flag in fold(token.value).split(",") for token in tokens)


def tokenize(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        minus, name, equals, phrase, word = match.groups()
        value = (word or "") if phrase is None else phrase.replace('""', '"')
        if name and name.lower() not in FILTERS:
            name, value = "", f"{name}:{equals}{value}"
        if name or value:
            exact = bool(name and equals)
            yield Token((name or "").lower(), value, bool(minus), exact, *match.span())


def parse(text: str) -> Query:
    text = text.replace("\0", " ").encode(errors="replace").decode()
    words: list[Word] = []
    files: list[Word] = []
    filters: list[Filter] = []
    parts: set[Part] = set()
    for token in tokenize(text):
        value = fold(token.value)
        if not value:
            continue  # a filter that is still being typed
        if token.name == "in" and value in _SEARCHABLE_PARTS:
            parts |= set(_SEARCHABLE_PARTS) - {Part(value)} if token.negated else {Part(value)}
        elif token.name == "file":
            files.append(Word(value, token.negated, frozenset([Part.CHANGED_FILE])))
        elif test := _test_for(token):
            filters.append(Filter(token, test))
        else:
            words.append(Word(f"{token.name}:{value}" if token.name else value, token.negated))
    words = [Word(word.text, word.negated, frozenset(parts)) for word in words]
    return Query(tuple(dict.fromkeys(words + files)), tuple(filters), text)


def _test_for(token: Token) -> Test | None:
    value = fold(token.value)
    if token.name == "is":
        flags = [FLAGS.get(name) for name in value.split(",") if name]
        if len(flags) < 2:
            return next(iter(flags), None)
        tests = list(filter(None, flags))
        return (lambda thread: any(test(thread) for test in tests)) if tests == flags else None
    if token.name in ("after", "before"):
        if (moment := _moment(token.value)) is None:
            return None
        return lambda thread: (thread.updated_at >= moment) == (token.name == "after")
    if token.name == "commit":
        return lambda thread: any(commit.is_named(value) for commit in thread.commits)
    if token.name == "pr":
        return _has_pull_request(value)
    if (values_of := FIELDS.get(token.name)) is None:
        return None
    if token.name == "project" and not token.exact:
        return lambda thread: any(value in fold(name or "") for name in values_of(thread)[::2])
    fits = _comparison(token)

    @cache  # most threads share their values with many others
    def any_fits(names: tuple[str | None, ...]) -> bool:
        return any(name and fits(fold(name)) for name in names)

    return lambda thread: any_fits(values_of(thread))


def _comparison(token: Token) -> Callable[[str], bool]:
    """Give the test of one folded value of a thread."""
    value = fold(token.value)
    choices = set(value.split(",")) if token.name in _TAKE_LISTS else {value}
    if token.name == "host":
        return lambda host: host in choices or host.split("@")[-1] in choices
    if token.name == "folder":
        return _in_folder(token)
    if token.exact or token.name in _WHOLE_NAMES:
        return choices.__contains__
    return lambda name: value in name


def _has_pull_request(value: str) -> Test:
    """Take a number, `owner/name#number`, or a URL of any of its pages."""
    match = _PULL_REQUEST.match(value.removeprefix("https://").removeprefix("http://"))
    if match is None:
        return lambda _: False
    ending = re.compile(rf"{match[1] and '/' + re.escape(match[1])}/{_PULL}/{match[2]}/?$")
    return lambda thread: any(ending.search(fold(url)) for url in thread.pull_requests)


def _in_folder(token: Token) -> Callable[[str], bool]:
    """A path that is not absolute may begin anywhere, so `folder:shop/api` needs no more."""
    path = token.value
    if re.match(r"(~|\.\.?)([/\\]|$)", path):
        path = os.path.abspath(os.path.expanduser(path))
    wanted = one_spelling(fold(path))
    if token.exact:
        return lambda folder: one_spelling(folder) == wanted
    if re.match(r"[/\\]|\w:", path):
        return lambda folder: is_inside(folder, wanted)
    return lambda folder: f"/{wanted}/" in f"/{folder}/".replace("\\", "/")


def _moment(value: str) -> float | None:
    """A date is local unless it names a zone."""
    if age := _AGE.fullmatch(value.lower()):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(value.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
