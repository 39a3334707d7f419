"""The files that a thread changed, as far as its agent's edit tools recorded it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from backscroll.library.library import Library
from backscroll_scanner.model import Action, Event, FileChange, Kind, Status, Thread
from backscroll_scanner.places import is_inside, one_spelling
from backscroll_scanner.reader_kit.patches import located

SHELL_EDITS = "Edits made through a shell command are not seen."

_PAGE = 2000
_PROMPT_CHARACTERS = 300
_NESTED_WORKTREE = re.compile(r"\.(?:\w+/worktrees|worktrees)/[^/]+/")
_BARE_HUNK = re.compile(r"^@@(?! -\d).*\n((?:(?!@@).*\n)*)", re.MULTILINE)


class Edit(Struct, frozen=True):
    thread: Thread  # a sub-agent, if one made it
    position: int
    time: float | None
    path: str
    diff: str
    prompt: str  # the start of what the thread was last asked
    prompt_position: int

    @property
    def added(self) -> int:
        return f"\n{self.diff}".count("\n+")

    @property
    def removed(self) -> int:
        return f"\n{self.diff}".count("\n-")


class ChangedFile(Struct, frozen=True):
    path: str
    name: str  # within the repository, if it lies there
    edits: tuple[Edit, ...]
    added: int
    removed: int

    @property
    def diff(self) -> str:
        return "".join(_ended(edit.diff) for edit in self.edits)


def changes_of(library: Library, thread: Thread, threads: Iterable[Thread]) -> list[ChangedFile]:
    """Give the files in the order in which they were first changed, sub-agents' included."""
    family = with_sub_agents(thread, threads)
    edits = [edit for each in family for edit in edits_in(each, own_events(library, each))]
    return by_file(edits, thread)


def with_sub_agents(thread: Thread, threads: Iterable[Thread]) -> list[Thread]:
    children = defaultdict(list)
    for each in threads:
        if each.spawned and each.parent_id:
            children[each.parent_id].append(each)
    family = [thread]
    for member in family:
        named = children.pop(member.id, ())
        family += (each for each in named if each.parent_key == member.key != each.key)
    return family


def own_events(
    library: Library, thread: Thread, start: int = 0, stop: int | None = None
) -> Iterator[tuple[int, Event]]:
    """Yield events with their positions, but for those that were undone or inherited."""
    stop = thread.events if stop is None else stop
    for first in range(start, stop, _PAGE):
        page = enumerate(library.events(thread, first, min(first + _PAGE, stop)), first)
        yield from ((at, event) for at, event in page if not (event.undone or event.inherited))


def applied_changes(event: Event) -> tuple[FileChange, ...]:
    """A script or a sub-agent may fail after its edits were made."""
    if event.status is Status.OK or event.action is Action.DELEGATE:
        return event.changes
    failed_later = event.status is Status.FAILED and event.action is not Action.EDIT
    return event.changes if failed_later and not event.declined else ()


def edits_in(thread: Thread, events: Iterable[tuple[int, Event]]) -> Iterator[Edit]:
    prompt, asked_at = thread.title, 0
    for position, event in events:
        if event.kind is Kind.USER:
            prompt, asked_at = event.text[:_PROMPT_CHARACTERS], position
        for change in applied_changes(event):
            path = located(change.path, thread.cwd)
            yield Edit(thread, position, event.time, path, change.diff, prompt, asked_at)


def by_file(edits: Sequence[Edit], thread: Thread | None = None) -> list[ChangedFile]:
    """Join the edits of one file, also across worktrees. Names go by `thread`, if given."""
    if all(edit.time for edit in edits):
        edits = sorted(edits, key=lambda edit: edit.time or 0)
    names: dict[tuple[str, str], str] = {}
    files = defaultdict(list)
    for edit in edits:
        if (place := (edit.thread.key, edit.path)) not in names:
            name = thread and name_within(edit.path, thread)
            names[place] = name or name_within(edit.path, edit.thread) or edit.path
        files[names[place]].append(edit)
    return [
        ChangedFile(
            each[-1].path,
            name,
            tuple(each),
            sum(edit.added for edit in each),
            sum(edit.removed for edit in each),
        )
        for name, each in files.items()
    ]


def name_within(path: str, thread: Thread) -> str | None:
    """Give a path as from the top of the thread's repository, or None if it lies outside."""
    for top in filter(None, (thread.worktree, thread.repository, thread.cwd, thread.latest_cwd)):
        if is_inside(path, top):
            below = one_spelling(path).removeprefix(one_spelling(top)).strip("/")
            # The same length from the end, since `one_spelling` may have lowered the capitals.
            name = path.replace("\\", "/")[-len(below) :]
            return name[nested.end() :] if (nested := _NESTED_WORKTREE.match(name)) else name
    return None if re.match(r"[/\\~]|\w:|\.\.", path) else path


def patch_of(files: Iterable[ChangedFile]) -> str:
    """Give the edits one after another, as `git apply --unidiff-zero` takes them."""
    parts = []
    for file in files:
        name = file.name.lstrip("/")
        for edit in file.edits:
            if diff := _BARE_HUNK.sub(_numbered, _ended(edit.diff)):
                is_new = diff.startswith("@@ -0,0 ") and edit is file.edits[0]
                parts.append(f"--- {'/dev/null' if is_new else f'a/{name}'}\n+++ b/{name}\n{diff}")
    return "".join(parts)


def _numbered(hunk: re.Match[str]) -> str:
    """Some agents record no line numbers. Git then finds the place by the context."""
    signs = [line[:1] for line in hunk[1].split("\n")[:-1]]
    old, new = len(signs) - signs.count("+"), len(signs) - signs.count("-")
    return f"@@ -{min(old, 1)},{old} +{min(new, 1)},{new} @@\n{hunk[1]}" if signs else ""


def _ended(diff: str) -> str:
    return diff if not diff or diff.endswith("\n") else f"{diff}\n"
