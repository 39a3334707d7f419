"""Answers what people paste: a commit, a pull request's URL, or a file and a line."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from backscroll.library.library import Library
from backscroll.provenance.blame import Blame, Finding
from backscroll.provenance.repository import NotFound, Repository
from backscroll_scanner.index.folding import fold
from backscroll_scanner.index.matching import Hit
from backscroll_scanner.index.query import Token, Word, parse
from backscroll_scanner.model import Thread

_HASH = re.compile(r"[0-9a-f]{7,64}")
_COMMIT_URL = re.compile(r"https?://\S+/commits?/([0-9a-f]{7,64})(?:[/?#.]\S*)?")
# As compilers, editors and code hosts write it: a column or the end of a range may follow.
_FILE_LINE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[:-]L?\d+)?:?")
_PULL_REQUEST_URL = re.compile(r"https?://\S+/(?:pull|-/merge_requests)/\d+(?=(?:[/?#]\S*)?$)")
_REPOSITORIES_TRIED = 40


def blame(
    library: Library,
    threads: Sequence[Thread],
    target: str,
    folder: str | None = None,
    *,
    insist: bool = False,
) -> list[Finding]:
    """Take COMMIT or FILE:LINE. This blocks.

    Without a folder, those that the threads worked in are tried. A hash that a thread recorded
    needs no repository, unless the caller `insist`s on this one.
    """
    finder, target = Blame(library, threads), target.strip()
    if insist and folder:
        Repository(folder).require()
    if "://" not in target and (place := _FILE_LINE.fullmatch(target)):
        path = os.path.expanduser(place[1])
        folder = folder or _folder_with(path, threads)
        return finder.of_line(Repository(folder).line(path, int(place[2])))
    name = url[1] if (url := _COMMIT_URL.fullmatch(target)) else target
    is_hash = bool(_HASH.fullmatch(name.lower()))
    recorded = finder.of_hash(name.lower()) if is_hash else []
    missing = NotFound(f"No thread recorded the commit {name!r}, and no repository here has it.")
    likely = [finding.step_thread for finding in recorded] or threads
    for each in [folder] if folder else _repositories(likely if is_hash else ()):
        try:
            return finder.of_commit(Repository(each).commit(name))
        except NotFound as error:
            missing = error if folder else missing
    if not recorded:  # else the histories outlive the commit
        raise missing
    return recorded


def pasted_hits(library: Library, threads: Sequence[Thread], text: str) -> list[Hit] | None:
    """Answer a search that is a commit, a pull request's URL or a line; else give None."""
    text = text.strip()
    if url := _PULL_REQUEST_URL.match(text):
        (linked,) = parse(str(Token("pr", url[0]))).filters
        return [_pull_request_hit(library, each, url[0]) for each in linked.admitted(threads)]
    try:
        findings = blame(library, threads, text) if _looks_like_code(text) else None
    except NotFound:
        return None
    if findings is None:
        return None
    return [Hit(each.step_thread, each.position, each.reason, traced=True) for each in findings]


def _pull_request_hit(library: Library, thread: Thread, url: str) -> Hit:
    first = next(iter(library.positions(thread, [Word(fold(url))])), None)
    return Hit(thread, first, "It opened this pull request, or is linked to it.")


def _looks_like_code(text: str) -> bool:
    if "://" not in text and (place := _FILE_LINE.fullmatch(text)):
        is_path = re.search(r"[/\\]|\w\.[A-Za-z]|^[A-Z]\w+file$", place[1])
        return bool(is_path) and not re.search(r"^-|(?:^|\s)[a-z]{2,}:", place[1])
    return bool(_HASH.fullmatch(text.lower()) or _COMMIT_URL.fullmatch(text))


def local_folders(threads: Iterable[Thread]) -> Iterator[str]:
    """Yield the work trees on this machine that the threads worked in, each once."""
    tops = dict.fromkeys(
        top
        for thread in threads
        if not (thread.host or thread.work_host)
        for top in (thread.worktree, thread.repository)
    )
    return (top for top in tops if top and os.path.exists(os.path.join(top, ".git")))


def _repositories(threads: Iterable[Thread]) -> Iterator[str]:
    """Worktrees share their commits, so one folder speaks for a repository."""
    speakers = {thread.repository: thread for thread in threads if not thread.host}
    found = (next(local_folders([thread]), None) for thread in speakers.values())
    return islice(filter(None, found), _REPOSITORIES_TRIED)


def _folder_with(path: str, threads: Iterable[Thread]) -> str:
    if os.path.isabs(path):
        return os.path.dirname(path)
    for folder in local_folders(threads):
        if os.path.isfile(os.path.join(folder, path)):
            return folder
    raise NotFound(f"No repository that a thread worked in here has the file {path}.")
