"""Works out the scopes from the threads. A scope's count is what its query lists."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache

from msgspec import Struct, structs

from backscroll.library.project_names import ProjectName, project_names
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.query import Token, parse, tokenize
from backscroll_scanner.model import State, Thread
from backscroll_scanner.places import project_of
from backscroll_scanner.readers.registry import READERS

_SHOWN_AT_FIRST = 10
_FEW_PROJECTS = 3
_SCOPE_FILTERS = ("is", "cause", "project", "branch", "tag", "agent", "host")


class Scope(Struct, frozen=True):
    """A filter, or without a query a heading or the "more" that ends a long list."""

    label: str
    key: str
    query: str | None = None
    count: int | None = None
    icon: str = ""
    agent: str = ""  # whose mark stands in for the icon
    tip: str = ""
    children: tuple["Scope", ...] = ()
    unfolded: bool | None = None
    depth: int = 0
    is_saved: bool = False  # so its query is the whole search, words included
    branch: tuple[str, str] | None = None  # a project's id and a branch, which have a page

    @property
    def text(self) -> str:
        return self.label if self.count is None else f"{self.label}, {self.count}"

    @property
    def is_heading(self) -> bool:
        return self.query is None and bool(self.children)


def build(threads: Collection[Thread]) -> list[Scope]:
    """The threads come newest first, and so do projects and branches."""
    own = [thread for thread in threads if not thread.spawned]
    listed = [thread for thread in own if not thread.archived]
    running = sum(thread.state is State.RUNNING for thread in listed)
    rarer = (
        _by_cause("Interrupted", State.INTERRUPTED, listed),
        _scope("Starred", "is:starred", sum(thread.starred for thread in listed), "star"),
        _scope("Archived", "is:archived", len(own) - len(listed), "archive"),
    )
    sections = {
        "Projects": _projects(listed, project_names(threads)),
        "Tags": _named("tag", _tally(each.tags for each in listed if each.tags), str),
        "Agents": _agents(listed),
        "Hosts": _hosts(listed),
    }
    return [
        *_needing_you(listed),
        _scope("All threads", "", len(listed), "threads"),
        _scope("Running", "is:running", running, "running"),
        _by_cause("Failed", State.FAILED, listed),
        *(scope for scope in rarer if scope.count),
        *(
            Scope(title, title, children=scopes, unfolded=True)
            for title, scopes in sections.items()
            if scopes
        ),
    ]


def with_saved(
    scopes: Sequence[Scope], searches: Mapping[str, str], counts: Mapping[str, int]
) -> list[Scope]:
    """Saved searches go before the first section."""
    saved = tuple(
        Scope(name, saved_key(query), query, counts.get(query), "search", tip=query, is_saved=True)
        for name, query in sorted(searches.items(), key=lambda search: fold(search[0]))
    )
    section = [Scope("Saved searches", "Saved", children=saved, unfolded=True)] if saved else []
    sections = [scope for scope in scopes if scope.is_heading]
    return [*(scope for scope in scopes if not scope.is_heading), *section, *sections]


def saved_key(query: str) -> str:
    return f"saved {query.strip()}"


def flatten(scopes: Sequence[Scope], toggled: Set[str], depth: int = 0) -> Iterator[Scope]:
    """Yield the visible rows. `toggled` has the keys of those folded otherwise than at first."""
    for scope in scopes:
        unfolded = scope.unfolded != (scope.key in toggled) if scope.children else None
        yield structs.replace(scope, unfolded=unfolded, depth=depth)
        if unfolded:
            below = depth + (not scope.is_heading)
            more, hidden = f"{scope.key} more", len(scope.children) - _SHOWN_AT_FIRST
            if hidden > 1 and more not in toggled:
                yield from flatten(scope.children[:_SHOWN_AT_FIRST], toggled, below)
                yield Scope(f"{hidden:,} more", more, icon="more", depth=below)
            else:
                yield from flatten(scope.children, toggled, below)


def scope_of(query: str) -> str:
    """Leave out the words of a query, and the filters that no scope writes."""
    return "".join(f"{token} " for token in tokenize(query) if token.name in _SCOPE_FILTERS)


@lru_cache(maxsize=16_384)
def key_of(query: str) -> str:
    """The key of the scope that a query keeps to, in whatever order its filters were typed."""
    tokens = (fold(str(token)) for token in tokenize(query) if token.name in _SCOPE_FILTERS)
    return f"({' '.join(sorted(tokens))})"


def with_scope(query: str, scope: str) -> str:
    """Put a scope in place of the query's present one, and keep the rest as it was typed."""
    rest = [query[t.start : t.stop] for t in tokenize(query) if t.name not in _SCOPE_FILTERS]
    return " ".join(filter(None, (scope, *rest))) + " " * bool(scope and not rest)


def _scope(label: str, query: str, count: int, icon: str = "") -> Scope:
    return Scope(label, key_of(query), query, count, icon, tip=query)


def _needing_you(threads: Sequence[Thread]) -> list[Scope]:
    if not (waiting := [thread for thread in threads if thread.waiting]):
        return []
    tip = "\n".join(each.asks or each.title for each in waiting[:_SHOWN_AT_FIRST])
    return [structs.replace(_scope("Needs you", "is:waiting", len(waiting), "waiting"), tip=tip)]


def _by_cause(label: str, state: State, threads: Sequence[Thread]) -> Scope:
    query = f"is:{state} -is:dismissed"
    causes = Counter(each.cause for each in threads if each.state is state and not each.dismissed)
    children = tuple(
        _scope(cause.label, f"{query} cause:{cause}", count)
        for cause, count in causes.most_common()
        if cause
    )
    scope = _scope(label, query, causes.total(), state)
    return structs.replace(scope, children=children, unfolded=state is State.FAILED)


def _projects(threads: Sequence[Thread], names: Mapping[str, ProjectName]) -> tuple[Scope, ...]:
    branches: defaultdict[str, list[str | None]] = defaultdict(list)
    for thread in threads:
        if project := project_of(thread):
            branches[project.id].append(thread.current_branch)
    unfolded = len(branches) <= _FEW_PROJECTS
    return tuple(_project(key, names[key], each, unfolded) for key, each in branches.items())


def _project(key: str, name: ProjectName, branches: Sequence[str | None], unfolded: bool) -> Scope:
    children = tuple(
        structs.replace(
            _scope(branch, name.query(branch), count, "branch"),
            branch=(key, branch),
        )
        for branch, count in _tally((branch,) for branch in branches if branch).items()
    )
    scope = _scope(name.label, name.query(), len(branches), "folder")
    return structs.replace(scope, children=children, unfolded=unfolded, tip=key)


def _hosts(threads: Sequence[Thread]) -> tuple[Scope, ...]:
    totals = Counter(thread.host or "local" for thread in threads)
    if set(totals) <= {"local"}:
        return ()
    examples = list({thread.host: thread for thread in threads}.values())
    counts = {}
    for host in totals:  # one host's filter can match others, as "gpu" does "dev@gpu"
        (test,) = parse(str(Token("host", host))).filters
        counts[host] = sum(totals[each.host or "local"] for each in test.admitted(examples))
    return _named("host", counts, lambda host: "This machine" if host == "local" else host)


def _named(name: str, counts: Mapping[str, int], label: Callable[[str], str]) -> tuple[Scope, ...]:
    return tuple(
        _scope(label(value), str(Token(name, value)), count, name)
        for value, count in sorted(counts.items())
    )


def _tally(values_by_thread: Iterable[tuple[str, ...]]) -> dict[str, int]:
    """Count threads by value, whatever its case, as filters do."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for values, threads in Counter(values_by_thread).items():
        for folded, value in {fold(value): value for value in values}.items():
            counts[spellings.setdefault(folded, value)] += threads
    return counts


def _agents(threads: Sequence[Thread]) -> tuple[Scope, ...]:
    return tuple(
        structs.replace(_scope(READERS[agent].label, f"agent:{agent}", count), agent=agent)
        for agent, count in sorted(Counter(thread.agent for thread in threads).items())
    )
