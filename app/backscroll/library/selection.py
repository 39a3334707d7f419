"""Which threads a query's filters leave, and what they hide."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from backscroll.errors import UserError
from backscroll_scanner.index.query import Filter, Query, Token
from backscroll_scanner.model import Clone, Thread
from backscroll_scanner.places import is_inside, project_id
from backscroll_scanner.scan.repositories import Repositories

_CANDIDATES_NAMED = 20


class Selection(Struct, frozen=True):
    threads: list[Thread]
    # By the one filter, or "archived" or "spawned", that hides them.
    hidden: dict[str, list[Thread]]


def select(
    threads: Iterable[Thread], query: Query, *, everything: bool, spawned: bool
) -> Selection:
    tests = [(str(each.token), each) for each in query.filters]
    if not (everything or query.asks_for("archived")):
        tests.append(("archived", Filter(Token("is", "archived", True), lambda t: t.archived)))
    if not (everything or spawned or query.asks_for("spawned")):
        tests.append(("spawned", Filter(Token("is", "spawned", True), lambda t: t.spawned)))
    shown = list(threads)
    hidden: dict[str, list[Thread]] = {}
    for name, test in tests:
        hidden = {by: test.admitted(others) for by, others in hidden.items()}
        admitted = test.admitted(shown)
        if len(admitted) < len(shown):
            kept = set(map(id, admitted))
            hidden[name] = [thread for thread in shown if id(thread) not in kept]
        shown = admitted
    return Selection(shown, {by: others for by, others in hidden.items() if others})


def within_project_of(folder: str, threads: Iterable[Thread]) -> list[Thread]:
    """Keep those that worked in a local folder's project, or else in the folder. This blocks."""
    checkout = Repositories().checkout_of(folder)
    tops = (checkout.repository, checkout.worktree) if checkout else (folder,)
    project = project_id(checkout.remote_url if checkout else None, tops[0])

    def belongs(thread: Thread) -> bool:
        clones = (Clone(thread.repository or "", thread.remote_url), *thread.other_clones)
        if any(project_id(each.remote_url, None) == project for each in clones):
            return True
        if thread.host is not None:
            return False
        if checkout and thread.repository:
            return any(each.folder == checkout.repository for each in clones)
        return any(is_inside(each, top) for each in thread.all_folders for top in tops)

    return list(filter(belongs, threads))


def named(threads: Sequence[Thread], name: str) -> Thread:
    """Find a thread by its key, its id, or the start of its id."""
    found = (
        [thread for thread in threads if thread.key == name]
        or [thread for thread in threads if thread.id == name]
        or [thread for thread in threads if name and thread.id.startswith(name)]
    )
    if not found:
        raise UserError(f"No thread has the key or id {name!r}.")
    if len(found) > 1:
        lines = [f"{name!r} names {len(found)} threads. Use one of these keys:"]
        lines += [
            f"  {thread.key}  {thread.id}  {thread.host or 'local'}  {thread.title[:60]}"
            for thread in found[:_CANDIDATES_NAMED]
        ]
        raise UserError("\n".join(lines))
    return found[0]
